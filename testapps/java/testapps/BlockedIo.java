package testapps;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * Threads that are blocked on descriptors of every kind, with both ends in this JVM. The command
 * "facts" gives the ports. With the argument "healthy" there are only waits that are normal.
 * Otherwise the argument is a folder with the FIFOs "full" and "empty" and a locked file "locked".
 */
public final class BlockedIo {
    private static final int HOUR_MS = 3_600_000;
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Map<String, Integer> FACTS = new LinkedHashMap<>();
    private static final List<Object> KEPT_OPEN = new ArrayList<>();

    private BlockedIo() {}

    public static void main(String[] args) throws Exception {
        normalWaits();
        if (args[0].equals("healthy")) {
            flowingWrite();
        } else {
            sockets("", App::start);
            files(args[0]);
            pool();
            if (hasMethod(Thread.class, "ofVirtual")) {
                sockets("virtual-", BlockedIo::startVirtual);
                unixSocket(args[0] + "/socket");
            }
        }
        App.command("facts", () -> FACTS);
        App.serve();
    }

    private static void normalWaits() throws IOException {
        ServerSocket server = listen("server", LOOPBACK, 50);
        for (int i = 0; i < 3; i++) {
            keep(new Socket(LOOPBACK, server.getLocalPort()));
            Socket accepted = server.accept();
            App.start("handler-" + i, () -> read(accepted));
        }
        App.start("acceptor", server::accept);
        ServerSocket timed = listen("timed-server", LOOPBACK, 50);
        timed.setSoTimeout(HOUR_MS);
        App.start("timed-acceptor", timed::accept);
        App.start("selector", () -> Selector.open().select());
        DatagramSocket datagrams = new DatagramSocket(0, LOOPBACK);
        FACTS.put("datagrams", datagrams.getLocalPort());
        App.start("receiver", () -> datagrams.receive(new DatagramPacket(new byte[1], 1)));
    }

    /** The queue is full most of the time, but never for long. */
    private static void flowingWrite() throws IOException {
        ServerSocket server = listen("flowing", LOOPBACK, 1);
        Socket socket = new Socket(LOOPBACK, server.getLocalPort());
        socket.setSendBufferSize(65536);
        InputStream input = server.accept().getInputStream();
        App.start("flowing-writer", () -> write(socket));
        App.start("flowing-reader", () -> {
            for (byte[] bytes = new byte[1 << 20]; input.read(bytes) > 0;) {
                Thread.sleep(1);
            }
        });
    }

    private static void sockets(String prefix, App.Starter starter) throws IOException {
        int silent = listen(prefix + "silent", LOOPBACK, 50).getLocalPort();
        Socket plain = new Socket(LOOPBACK, silent);
        FACTS.put(prefix + "reader", plain.getLocalPort());
        starter.start(prefix + "reader", () -> read(plain));
        Socket timed = new Socket(LOOPBACK, silent);
        timed.setSoTimeout(HOUR_MS);
        starter.start(prefix + "timed-reader", () -> read(timed));
        SocketChannel channel = SocketChannel.open(new InetSocketAddress(LOOPBACK, silent));
        starter.start(prefix + "channel-reader", () -> channel.read(ByteBuffer.allocate(1)));

        Socket deaf = new Socket(LOOPBACK, listen(prefix + "deaf", LOOPBACK, 1).getLocalPort());
        starter.start(prefix + "writer", () -> write(deaf));

        // Linux lets one more connection wait than the backlog says, and then ignores the rest.
        SocketAddress full = listen(prefix + "full", LOOPBACK, 1).getLocalSocketAddress();
        keep(SocketChannel.open(full));
        keep(SocketChannel.open(full));
        starter.start(prefix + "connector", () -> new Socket().connect(full));
        starter.start(prefix + "timed-connector", () -> new Socket().connect(full, HOUR_MS));

        InetAddress six = InetAddress.getByName("::1");
        try {
            Socket socket = new Socket(six, listen(prefix + "six", six, 1).getLocalPort());
            starter.start(prefix + "six-reader", () -> read(socket));
        } catch (IOException withoutIpv6) {
            FACTS.remove(prefix + "six");
        }
    }

    private static void files(String folder) throws Exception {
        RandomAccessFile full = new RandomAccessFile(folder + "/full", "rw");
        App.start("pipe-writer", () -> {
            while (true) {
                full.write(new byte[4096]);
            }
        });
        FileInputStream empty = new FileInputStream(folder + "/empty");
        App.start("pipe-reader", empty::read);
        App.command("reuse", () -> {
            empty.close();
            return keep(new FileInputStream(folder + "/locked")).available();
        });
        App.start("locker", () -> new RandomAccessFile(folder + "/locked", "rw").getChannel().lock());

        RandomAccessFile large = new RandomAccessFile(folder + "/large", "rw");
        large.setLength(1 << 30);
        SocketChannel sink = SocketChannel.open(listen("sink", LOOPBACK, 1).getLocalSocketAddress());
        App.start("sender", () -> {
            for (FileChannel file = large.getChannel();;) {
                file.transferTo(0, file.size(), sink);
            }
        });
    }

    /** Two threads have its permits and wait for the database, and six wait for those. */
    private static void pool() throws IOException {
        int database = listen("database", LOOPBACK, 50).getLocalPort();
        Semaphore permits = new Semaphore(2);
        for (int i = 0; i < 2; i++) {
            App.start("query-" + i, () -> query(permits, database));
        }
        App.await(() -> permits.availablePermits() == 0);
        for (int i = 0; i < 6; i++) {
            App.startUntil(Thread.State.WAITING, "request-" + i, () -> query(permits, database));
        }
    }

    private static void query(Semaphore permits, int port) throws Exception {
        permits.acquire();
        read(new Socket(LOOPBACK, port));
        permits.release();
    }

    private static void unixSocket(String path) throws Exception {
        SocketAddress address = (SocketAddress) Class.forName("java.net.UnixDomainSocketAddress")
                .getMethod("of", String.class).invoke(null, path);
        SocketChannel channel = SocketChannel.open(address);
        App.start("unix-reader", () -> channel.read(ByteBuffer.allocate(1)));
    }

    private static void read(Socket socket) throws IOException {
        socket.getInputStream().read();
    }

    private static void write(Socket socket) throws IOException {
        for (byte[] bytes = new byte[65536];;) {
            socket.getOutputStream().write(bytes);
        }
    }

    private static ServerSocket listen(String name, InetAddress address, int backlog)
            throws IOException {
        ServerSocket server = keep(new ServerSocket(0, backlog, address));
        FACTS.put(name, server.getLocalPort());
        return server;
    }

    private static <T> T keep(T open) {
        KEPT_OPEN.add(open);
        return open;
    }

    private static boolean hasMethod(Class<?> type, String name) {
        return java.util.Arrays.stream(type.getMethods()).anyMatch(m -> m.getName().equals(name));
    }

    private static Thread startVirtual(String name, App.Body body) {
        try {
            Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, App.orExit(body));
            thread.setName(name);
            return thread;
        } catch (ReflectiveOperationException unexpected) {
            throw new AssertionError(unexpected);
        }
    }
}
