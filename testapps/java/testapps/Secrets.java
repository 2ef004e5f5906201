package testapps;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the environment variable SECRET, reversed, right beside all that a thread dump reads: the
 * names of threads, the locks that they wait for, and a socket. It also has a deadlock.
 */
public final class Secrets {
    private static final List<Object> KEPT = new ArrayList<>();

    /** A lock that holds the first bytes of the secret itself. */
    private static final class Vault {
        final long first = ByteBuffer.wrap(secret()).getLong();
    }

    private Secrets() {}

    public static void main(String[] args) throws Exception {
        Vault left = new Vault();
        Vault right = new Vault();
        Thread gate = Thread.currentThread();
        synchronized (gate) {
            App.startUntil(Thread.State.BLOCKED, name("left"), () -> lock(left, gate, right));
            App.startUntil(Thread.State.BLOCKED, name("right"), () -> lock(right, gate, left));
        }
        KEPT.add(ByteBuffer.allocateDirect(secret().length).put(secret()));
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        KEPT.add(server);
        App.start(name("reader"), () -> client.getInputStream().read());
        App.command("port", server::getLocalPort);
        App.serve();
    }

    private static void lock(Object own, Object gate, Object other) {
        synchronized (own) {
            synchronized (gate) {
                KEPT.add(secret());
            }
            synchronized (other) {
                throw new AssertionError("no deadlock");
            }
        }
    }

    private static byte[] secret() {
        String reversed = new StringBuilder(System.getenv("SECRET")).reverse().toString();
        return reversed.getBytes(StandardCharsets.UTF_8);
    }

    private static String name(String name) {
        KEPT.add(secret());
        String copy = new String(name.toCharArray());
        KEPT.add(secret());
        return copy;
    }
}
