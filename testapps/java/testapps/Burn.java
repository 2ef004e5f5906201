package testapps;

import java.io.File;
import java.io.FileInputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.nio.file.Paths;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Burn SCENE [NUMBER | NAME...]. Threads that use CPU time in known places and shares.
 * The command "rounds" gives the work done so far.
 */
public final class Burn {
    private static final int UNIT = 100_000;
    private static final AtomicLong ROUNDS = new AtomicLong();
    private static volatile long sink;

    private Burn() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        App.startUntil(Thread.State.WAITING, "idle", App::parkForever);
        begin(args[0], args);
        App.command("rounds", ROUNDS::get);
        App.await(() -> ROUNDS.get() > 10);
        App.serve();
    }

    private static void begin(String scene, String[] args) throws Exception {
        switch (scene) {
            case "jni":
                repeat("burner", Burn::throughJni);
                break;
            case "jna":
                throughJna();
                break;
            case "methods":
                repeat("burner", () -> sink = seventy() + thirty());
                break;
            case "threads":
                takeTurns();
                break;
            case "bursts":
                repeat("burner", () -> {
                    sink = seventy();
                    LockSupport.parkNanos(2_000_000);
                });
                break;
            case "kernel":
                InputStream noise = new FileInputStream("/dev/urandom");
                byte[] buffer = new byte[8192];
                repeat("burner", () -> sink = noise.read(buffer));
                break;
            case "long-calls":
                alternateWithLongCalls();
                break;
            case "tasks":
                repeat("burner", () -> {
                    Thread.currentThread().setName("task-70");
                    sink = seventy() + seventy() + seventy();
                    Thread.currentThread().setName("task-30");
                    sink = thirty() + thirty() + thirty();
                });
                break;
            case "brief":
                repeat("burner", Burn::outliveOneThread);
                break;
            case "crowd":
                for (int i = 0; i < Integer.parseInt(args[1]); i++) {
                    App.startUntil(Thread.State.WAITING, "worker-" + i, () -> Parked.recurse(50));
                }
                repeat("burner", () -> sink = seventy());
                break;
            case "named":
                repeat(args[1], () -> sink = seventy());
                break;
            case "libraries":
                loadInTurn(args);
                break;
            default:
                throw new IllegalArgumentException(scene);
        }
    }

    /** join() returns before the kernel's thread has gone, which may be much later under load. */
    private static void outliveOneThread() throws Exception {
        File[] task = new File[1];
        App.start("brief", () -> {
            task[0] = Paths.get("/proc/thread-self").toRealPath().toFile();
            sink = thirty();
        }).join();
        while (task[0].exists()) {
            Thread.yield();
        }
    }

    private static void repeat(String name, App.Body round) {
        App.start(name, () -> {
            while (true) {
                round.run();
                ROUNDS.incrementAndGet();
            }
        });
    }

    private static long work(int units) {
        long value = sink | 1;
        for (int i = 0; i < units * UNIT; i++) {
            value ^= value << 13;
            value ^= value >>> 7;
        }
        return value;
    }

    private static long seventy() {
        return work(7);
    }

    private static long thirty() {
        return work(3);
    }

    private static void throughJni() {
        sink = inC(10 * UNIT);
    }

    /** By reflection, so that the apps compile without JNA. */
    private static void throughJna() throws Exception {
        Class<?> type = Class.forName("com.sun.jna.Function");
        String library = System.getProperty("java.library.path") + "/libtestapps.so";
        Object function = type.getMethod("getFunction", String.class, String.class)
                .invoke(null, library, "burn_in_c");
        Method invoke = type.getMethod("invokeLong", Object[].class);
        // Longer than through JNI, since JNA does real work in Java for each call.
        Object arguments = new Object[] {50 * UNIT};
        repeat("burner", () -> sink = (Long) invoke.invoke(function, arguments));
    }

    /** Only one runs at a time, so their shares do not depend on the scheduler. */
    private static void takeTurns() {
        SynchronousQueue<Long> baton = new SynchronousQueue<>();
        repeat("seventy", () -> {
            long value = 0;
            for (int i = 0; i < 5; i++) {
                value += seventy();
            }
            baton.put(value);
            sink = baton.take();
        });
        repeat("thirty", () -> {
            long value = baton.take();
            for (int i = 0; i < 5; i++) {
                value += thirty();
            }
            baton.put(value);
        });
    }

    /** Half its CPU time goes on system calls that a stop cannot cut short, and it also sleeps. */
    private static void alternateWithLongCalls() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        repeat("burner", () -> {
            long began = clock.getCurrentThreadCpuTime();
            populate();
            long until = 2 * clock.getCurrentThreadCpuTime() - began;
            while (clock.getCurrentThreadCpuTime() < until) {
                sink = work(1);
            }
            Thread.sleep(2);
        });
    }

    /** Each "next" unloads the library in use, and loads the following one. */
    private static void loadInTurn(String[] args) {
        AtomicLong turn = new AtomicLong();
        repeat("burner", () -> {
            int index = (int) turn.get();
            sink = index == 0 ? seventy() : inLibrary(args[index], index, 10 * UNIT);
        });
        App.command("next", () -> {
            turn.incrementAndGet();
            long before = ROUNDS.get();
            App.await(() -> ROUNDS.get() > before + 2);
            return "loaded";
        });
    }

    private static native void populate();

    private static native long inC(int steps);

    private static native long inLibrary(String path, int turn, int steps);
}
