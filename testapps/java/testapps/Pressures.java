package testapps;

import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Presses on the collector, the compiler or a limit, as each of its arguments says. */
final class Pressures {
    private static final List<Object> KEPT = new ArrayList<>();
    private static final URL[] PATH = {
        Pressures.class.getProtectionDomain().getCodeSource().getLocation()};
    private static Object[] chain;
    private static volatile Object sink;
    private static volatile boolean isWarm;
    private static int port;

    private Pressures() {}

    public static void main(String[] args) throws Exception {
        App.command("port", () -> port);
        App.command("collections", () -> ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount).sum());
        App.command("code", () -> ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().startsWith("Code")).map(MemoryPoolMXBean::getUsage)
                .mapToLong(usage -> usage.getUsed()).sum());
        App.command("allocate", () -> {
            press("allocate", 1000);
            return "allocating";
        });
        for (String arg : args) {
            String[] words = arg.split("=");
            press(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
        }
        App.serve();
    }

    private static void press(String what, int amount) throws Exception {
        switch (what) {
            case "keep": // that many megabytes, in objects that are slow to mark
                for (long i = 0; i < ((long) amount << 20) / 64; i++) {
                    chain = new Object[] {chain, null, null, null, null, null, null, null, null,
                        null, null, null};
                }
                break;
            case "allocate": // arrays of that size, as fast as it can
                forever(() -> sink = new byte[amount]);
                break;
            case "turn-over": // that many objects, each of which lives for a while
                Object[] ring = new Object[amount];
                forever(() -> Arrays.setAll(ring, i -> new byte[16]));
                break;
            case "request":
                forever(System::gc);
                break;
            case "load":
                forever(Pressures::loadClass);
                break;
            case "spin":
                forever(() -> sink = null);
                break;
            case "compile":
                forever(() -> KEPT.add(warmed(loadClass(), 1)));
                break;
            case "trap":
                App.start("presser", Pressures::trap);
                App.await(() -> isWarm);
                break;
            case "exhaust-direct":
                forever(() -> KEPT.add(ByteBuffer.allocateDirect(1 << 20)));
                break;
            default:
                acquire(what, amount);
        }
    }

    /** Takes that many, or as many as there are. */
    private static void acquire(String what, int amount) throws Exception {
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        KEPT.add(server);
        port = server.getLocalPort();
        try {
            for (int i = 0; i < amount; i++) {
                KEPT.add(acquireOne(what, i, server));
            }
        } catch (IOException | OutOfMemoryError refused) {
            if (what.equals("heap") || what.equals("classes")) {
                KEPT.clear();
            }
        }
    }

    private static Object acquireOne(String what, int number, ServerSocket server)
            throws Exception {
        switch (what) {
            case "heap":
                return new byte[1 << 18];
            case "classes":
                return loadClass();
            case "threads":
                return App.start("leaked-" + number, App::parkForever);
            case "files":
                return new FileInputStream("vm.log");
            case "mappings":
                try (FileChannel file = FileChannel.open(Paths.get("/proc/self/exe"))) {
                    return file.map(FileChannel.MapMode.READ_ONLY, 0, 1);
                }
            case "sockets":
                Socket client = new Socket(server.getInetAddress(), port);
                server.accept().close();
                return client;
            default:
                throw new IllegalArgumentException(what);
        }
    }

    private static void forever(App.Body body) {
        App.start("presser", () -> {
            while (true) {
                try {
                    body.run();
                } catch (OutOfMemoryError ignored) {
                    sink = null;
                }
            }
        });
    }

    private static IntUnaryOperator loadClass() throws Exception {
        try (URLClassLoader loader = new URLClassLoader(PATH, null)) {
            return (IntUnaryOperator) loader.loadClass("testapps.Pressures$Branches")
                    .getConstructor().newInstance();
        }
    }

    private static IntUnaryOperator warmed(IntUnaryOperator code, int argument) {
        for (int i = 0; i < 30_000; i++) {
            code.applyAsInt(argument);
        }
        return code;
    }

    /** Once it has been recompiled too often, a method keeps the traps that it has (JDK-8243615). */
    private static void trap() {
        IntUnaryOperator code = new Branches();
        for (int branch = 0;; branch = Math.min(branch + 1, 7)) {
            warmed(code, branch);
            isWarm = branch >= 6;
        }
    }

    public static final class Branches implements IntUnaryOperator {
        @Override
        public int applyAsInt(int n) {
            return n == 1 ? 11 : n == 2 ? 23 : n == 3 ? 37 : n == 4 ? 41 : n == 5 ? 59
                    : n == 6 ? 61 : n == 7 ? 73 : 0;
        }
    }
}
