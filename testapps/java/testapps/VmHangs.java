package testapps;

import java.util.concurrent.CountDownLatch;

/** Hangs beneath Java code. The argument chooses the scene. */
public final class VmHangs {
    /** The mutexes of vm_hangs.c, in its order. */
    enum Mutex { FIRST, SECOND, RECURSIVE, CHECKED, ADAPTIVE, ROBUST, INHERITING, OWN, LEFT, TIMED,
                 AGAINST_RWLOCK, JOINED, HEALTHY }

    private static final Object MONITOR = new Object();
    private static volatile Object sink;

    private VmHangs() {}

    private static native void lock(int mutex, boolean hasTimeout);

    private static native void unlock(int mutex);

    private static native void lockReadWrite(int rwlock, boolean writes);

    /** On a thread that is not a Java thread. Returns once that holds the first. */
    private static native void lockBothNatively(int first, int second);

    private static native void lockOnThreadThatEnds(int mutex);

    private static native void lockAtExit();

    /** Calls back with the dynamic loader's lock held, as a library's constructor would. */
    private static native void inLoader(Runnable callback);

    private static native void inCriticalSection(byte[] array, Runnable callback);

    private static native void attachAndEnd(String name, boolean isDaemon, boolean detaches);

    /** A native thread that never attaches, and gets the stack of the last that has ended. */
    private static native void startIdleNativeThread();

    /** Takes one of the VM's own locks through libjvm's functions, at those offsets. */
    private static native void lockInVm(long function, long variable);

    private static native int peek(long address);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("testapps");
        switch (args[0]) {
            case "locks":
                nativeLocks();
                break;
            case "healthy":
                healthy();
                break;
            case "vm-lock":
                vmLock(Long.parseLong(args[1]), Long.parseLong(args[2]));
                break;
            case "critical":
                App.command("block", () -> critical(true));
                App.command("sleep", () -> critical(false));
                break;
            case "hook":
                hook(VmHangs::enterMonitor);
                break;
            case "hook-exits":
                hook(() -> System.exit(4));
                break;
            case "hook-parks":
                hook(App::parkForever);
                break;
            case "exit-handler":
                lock(Mutex.FIRST);
                lockAtExit();
                App.command("exit", () -> App.start("quitter", () -> System.exit(3)));
                App.serve();
                break;
            case "undetached":
                attachAndEnd("watcher-1", false, false);
                attachAndEnd("watcher-2", false, false);
                attachAndEnd("daemon-watcher", true, false);
                startIdleNativeThread();
                break;
            case "crash":
                App.command("crash", () -> App.start("worker", () -> peek(24)));
                break;
            default:
                throw new IllegalArgumentException(args[0]);
        }
        new Thread(App.orExit(App::serve), "server").start();
    }

    private static void lock(Mutex mutex) {
        lock(mutex.ordinal(), false);
    }

    private static void enterMonitor() {
        synchronized (MONITOR) {
            sink = null;
        }
    }

    /** Each thread takes its own lock, and once all have, that of the next. */
    private static void cycle(String name, App.Body... locks) {
        CountDownLatch allHold = new CountDownLatch(locks.length);
        for (int i = 0; i < locks.length; i++) {
            App.Body own = locks[i];
            App.Body next = locks[(i + 1) % locks.length];
            App.start(name + "-" + i, () -> {
                own.run();
                allHold.countDown();
                allHold.await();
                next.run();
            });
        }
    }

    private static void nativeLocks() {
        cycle("kind", () -> lock(Mutex.RECURSIVE), () -> lock(Mutex.CHECKED),
                () -> lock(Mutex.ADAPTIVE), () -> lock(Mutex.ROBUST), () -> lock(Mutex.INHERITING));
        cycle("self", () -> lock(Mutex.OWN));
        cycle("rwlock", () -> lockReadWrite(0, true), () -> lock(Mutex.AGAINST_RWLOCK));
        cycle("timed", () -> lock(Mutex.TIMED.ordinal(), true));
        App.start("against-native", () -> {
            lock(Mutex.SECOND);
            lockBothNatively(Mutex.FIRST.ordinal(), Mutex.SECOND.ordinal());
            lock(Mutex.FIRST);
        });
        lockOnThreadThatEnds(Mutex.LEFT.ordinal());
        App.start("joiner", () -> {
            lock(Mutex.JOINED);
            lockOnThreadThatEnds(Mutex.JOINED.ordinal());
        });
        App.start("orphan", () -> lock(Mutex.LEFT));
        App.startUntil(Thread.State.WAITING, "writer", () -> {
            lockReadWrite(1, true);
            App.parkForever();
        });
        App.start("reader-0", () -> lockReadWrite(1, false));
        App.start("reader-1", () -> lockReadWrite(1, false));

        Runnable nothing = () -> { };
        Runnable enter = VmHangs::enterMonitor;
        inLoader(nothing);
        App.start("loader-0", () -> {
            synchronized (MONITOR) {
                App.startUntil(Thread.State.BLOCKED, "loader-1", () -> inLoader(enter));
                inLoader(nothing);
            }
        });
    }

    /** Takes a mutex in turns, enters brief critical sections, collects, and detaches properly. */
    private static void healthy() {
        attachAndEnd("tidy", false, true);
        startIdleNativeThread();
        Runtime.getRuntime().addShutdownHook(new Thread(App::parkForever, "unstarted"));
        for (int i = 0; i < 4; i++) {
            App.start("turn-" + i, () -> {
                while (true) {
                    lock(Mutex.HEALTHY);
                    inCriticalSection(new byte[1 << 16], null);
                    unlock(Mutex.HEALTHY.ordinal());
                    Thread.sleep(1);
                }
            });
        }
    }

    private static void vmLock(long function, long variable) {
        App.start("vm-0", () -> {
            synchronized (MONITOR) {
                App.startUntil(Thread.State.BLOCKED, "vm-1", () -> {
                    lockInVm(function, variable);
                    enterMonitor();
                });
                lockInVm(function, variable);
            }
        });
    }

    /** Nothing may allocate once the heap is full, so the answer is not waited for. */
    private static Object critical(boolean needsMonitor) {
        Runnable callback = needsMonitor ? VmHangs::enterMonitor : App::parkForever;
        return App.start("allocator", () -> {
            synchronized (MONITOR) {
                App.startUntil(needsMonitor ? Thread.State.BLOCKED : Thread.State.WAITING, "codec",
                        () -> inCriticalSection(new byte[64], callback));
                for (int i = 0; i < 100_000; i++) {
                    sink = new byte[4096];
                }
                Thread.sleep(Long.MAX_VALUE);
            }
        });
    }

    private static void hook(Runnable hook) {
        Runtime.getRuntime().addShutdownHook(new Thread(hook, "closer"));
        App.start("quitter", () -> {
            synchronized (MONITOR) {
                System.exit(3);
            }
        });
    }
}
