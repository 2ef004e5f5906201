package testapps;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Five deadlocks, a thread that waits on one of them, and a cycle that a timeout will end. */
public final class Deadlocks {
    /** Runs its body while it holds some lock. */
    interface Guard {
        void with(App.Body body) throws Throwable;
    }

    private static final CountDownLatch BOTH_INITIALIZING = new CountDownLatch(2);

    private Deadlocks() {}

    public static void main(String[] args) throws Exception {
        Guard first = monitor();
        cycle(App::start, "monitor", first, monitor());
        cycle(App::start, "lock", lock(), lock());
        cycle(App::start, "mixed", monitor(), lock(), monitor());
        cycle(App::start, "timed", lock(), timedLock());
        App.startUntil(Thread.State.BLOCKED, "bystander", () -> first.with(App::parkForever));
        App.startUntil(Thread.State.BLOCKED, "attacher", Deadlocks::crossNativeThread);
        App.start("class-0", () -> Hen.use());
        App.start("class-1", () -> Egg.use());
        BOTH_INITIALIZING.await();
        Garbage.offerCommand();
        App.serve();
    }

    static Guard monitor() {
        Object monitor = new Object();
        return body -> {
            synchronized (monitor) {
                body.run();
            }
        };
    }

    static Guard lock() {
        ReentrantLock lock = new ReentrantLock();
        return body -> {
            lock.lock();
            body.run();
        };
    }

    private static Guard timedLock() {
        ReentrantLock lock = new ReentrantLock();
        return body -> {
            lock.tryLock(1, TimeUnit.DAYS);
            body.run();
        };
    }

    /** Thread NAME-i holds guard i, and waits for the next. */
    static void cycle(App.Starter starter, String name, Guard... guards)
            throws InterruptedException {
        CountDownLatch holding = new CountDownLatch(guards.length);
        CountDownLatch crossing = new CountDownLatch(guards.length);
        Thread[] threads = new Thread[guards.length];
        for (int i = 0; i < guards.length; i++) {
            Guard own = guards[i];
            Guard next = guards[(i + 1) % guards.length];
            threads[i] = starter.start(name + "-" + i, () -> own.with(() -> {
                holding.countDown();
                holding.await();
                crossing.countDown();
                next.with(App::parkForever);
            }));
        }
        crossing.await();
        for (Thread thread : threads) {
            App.await(() -> thread.getState() != Thread.State.RUNNABLE);
        }
    }

    private static void crossNativeThread() {
        Object own = new Object();
        Object other = new Object();
        synchronized (own) {
            Native.attachAndEnter(other, own);
            App.await(() -> Native.blockedThreads() > 0);
            synchronized (other) {
                App.parkForever();
            }
        }
    }

    private static void meet() {
        BOTH_INITIALIZING.countDown();
        App.await(() -> BOTH_INITIALIZING.getCount() == 0);
    }

    static final class Hen {
        static {
            meet();
            Egg.use();
        }

        static void use() {}
    }

    static final class Egg {
        static {
            meet();
            Hen.use();
        }

        static void use() {}
    }
}
