package testapps;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Usage: Virtuals SCENE [IDLE-THREADS]. It needs JDK 21, and two carriers. */
public final class Virtuals {
    private static final ThreadFactory FACTORY = findFactory();
    private static final ExecutorService EXECUTOR = newExecutor();

    private Virtuals() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        switch (args[0]) {
            case "waiting":
                waiting();
                break;
            case "lock-cycle":
                Deadlocks.cycle(Virtuals::start, "lock", Deadlocks.lock(), Deadlocks.lock());
                break;
            case "monitor-cycle":
                Deadlocks.cycle(Virtuals::start, "monitor", Deadlocks.monitor(),
                        Deadlocks.monitor());
                break;
            case "platform-cycle":
                Deadlocks.cycle((name, body) -> name.endsWith("0") ? start(name, body)
                        : App.start(name, body), "both", Deadlocks.lock(), Deadlocks.lock());
                break;
            case "pinned":
                pinned();
                break;
            case "restless":
                restless();
                break;
            case "owners":
                owners();
                break;
            case "juggling":
                juggling();
                break;
            case "class":
                waitForClass();
                break;
            default:
                starved(args[0]);
        }
        for (int i = args.length > 1 ? Integer.parseInt(args[1]) : 0; i > 0; i--) {
            start("idle", App::parkForever);
        }
        Garbage.offerCommand();
        App.serve();
    }

    private static void waiting() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        startUntil(Thread.State.WAITING, "parked", () -> descend(7, App::parkForever));
        startUntil(Thread.State.TIMED_WAITING, "sleeping", () -> Thread.sleep(86_400_000));
        startUntil(Thread.State.WAITING, "deep", () -> climb(3000));
        startUntil(Thread.State.WAITING, "compiled", () -> Shapes.Driver.run(Shapes::outer));
        startUntil(Thread.State.WAITING, "adapted",
                () -> Shapes.Driver.run(Shapes::compiledCaller));
        startUntil(Thread.State.WAITING, "lock-owner", () -> take(lock));
        startUntil(Thread.State.WAITING, "lock-taker", () -> take(lock));
        Thread[] pooled = new Thread[1];
        CountDownLatch started = new CountDownLatch(1);
        EXECUTOR.execute(() -> {
            pooled[0] = Thread.currentThread();
            pooled[0].setName("pooled");
            started.countDown();
            App.parkForever();
        });
        started.await();
        App.await(() -> pooled[0].getState() == Thread.State.WAITING);
        if (!monitorsPin()) {
            waitingForMonitors();
        }
    }

    private static void waitingForMonitors() {
        Object contended = new Locks.Contended();
        Object signal = new Locks.Signal();
        startUntil(Thread.State.WAITING, "owner", () -> Locks.hold(contended, 0));
        startUntil(Thread.State.BLOCKED, "contender", () -> Locks.hold(contended, 0));
        startUntil(Thread.State.BLOCKED, "compiled-contender", () -> Shapes.Driver.run(
                left -> Locks.hold(left == 0 ? contended : signal, left)));
        startUntil(Thread.State.WAITING, "waiter", () -> {
            synchronized (signal) {
                signal.wait();
            }
        });
    }

    private static void pinned() {
        startUntil(Thread.State.WAITING, "initializer", () -> Locks.SlowClass.use());
        start("blocked-in-c", () -> descend(7, () -> {
            Thread.sleep(1);
            Native.blockIf(true);
        }));
        App.await(() -> Native.blockedThreads() == 1);
    }

    /**
     * Both carriers wait, pinned, for a lock whose owner or next taker is ready but unmounted. In a
     * chain, they wait for a platform thread that does so.
     */
    private static void starved(String scene) throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        Object link = new Object();
        boolean isFreed = !scene.equals("starved-owner");
        boolean isChain = scene.equals("starved-chain");
        leaveSpareCarriers();
        if (isFreed) {
            lock.lock();
        }
        Thread starved = startUntil(Thread.State.WAITING, "starved", () -> take(lock));
        if (isChain) {
            App.startUntil(Thread.State.WAITING, "link", () -> takeWithin(link, lock));
        }
        for (int i = 0; i < 2; i++) {
            startUntil(isChain ? Thread.State.BLOCKED : Thread.State.WAITING, "pinned-" + i,
                    () -> takeWithin(isChain ? link : new Object(), lock));
        }
        if (isFreed) {
            lock.unlock();
        } else {
            LockSupport.unpark(starved);
        }
    }

    /** The scheduler adds a carrier for each that waits on a monitor. */
    private static void leaveSpareCarriers() throws InterruptedException {
        Thread[] waiters = new Thread[3];
        for (int i = 0; i < waiters.length; i++) {
            Object own = new Object();
            waiters[i] = startUntil(Thread.State.WAITING, "brief", () -> {
                synchronized (own) {
                    try {
                        own.wait();
                    } catch (InterruptedException expected) {
                        return;
                    }
                }
            });
        }
        for (Thread waiter : waiters) {
            waiter.interrupt();
            waiter.join();
        }
        App.await(() -> Thread.getAllStackTraces().keySet().stream().noneMatch(thread ->
                thread instanceof ForkJoinWorkerThread
                        && thread.getState() == Thread.State.RUNNABLE));
    }

    private static void takeWithin(Object monitor, ReentrantLock lock) {
        synchronized (monitor) {
            take(lock);
        }
    }

    /** Four healthy threads that hand a lock round, and mount and unmount all the time. */
    private static void restless() {
        ReentrantLock lock = new ReentrantLock();
        for (int i = 0; i < 4; i++) {
            start("restless-" + i, () -> {
                while (true) {
                    lock.lock();
                    LockSupport.parkNanos(1000);
                    lock.unlock();
                    Thread.yield();
                }
            });
        }
    }

    /** Platform threads that wait for unmounted ones, at first or at second hand. */
    private static void owners() {
        ReentrantLock lock = new ReentrantLock();
        Object link = new Object();
        startUntil(Thread.State.WAITING, "lock-owner", () -> take(lock));
        App.startUntil(Thread.State.WAITING, "lock-taker", () -> takeWithin(link, lock));
        App.startUntil(Thread.State.BLOCKED, "second-hand", () -> takeWithin(link, lock));
        if (!monitorsPin()) {
            Object contended = new Locks.Contended();
            startUntil(Thread.State.WAITING, "owner", () -> Locks.hold(contended, 0));
            App.startUntil(Thread.State.BLOCKED, "contender", () -> Locks.hold(contended, 0));
        }
    }

    /** More threads than carriers, which take turns, each with its name as an argument. */
    private static void juggling() {
        for (int i = 0; i < 4; i++) {
            String name = "juggler-" + i;
            start(name, () -> juggle(name));
        }
    }

    private static void juggle(String name) {
        while (true) {
            for (int i = 0; i < 100_000; i++) {
                continue;
            }
            Thread.yield();
        }
    }

    private static void waitForClass() {
        App.startUntil(Thread.State.WAITING, "initializer", () -> Locks.SlowClass.use());
        start("class-user", () -> Locks.SlowClass.use());
    }

    private static void take(ReentrantLock lock) {
        lock.lock();
        App.parkForever();
    }

    private static void descend(int depth, App.Body body) throws Throwable {
        if (depth > 1) {
            descend(depth - 1, body);
        }
        body.run();
    }

    /** Each yield freezes the newest frames, so the stack comes to span several chunks. */
    private static void climb(int depth) {
        if (depth % 500 == 0) {
            Thread.yield();
            System.gc();
        }
        if (depth > 1) {
            climb(depth - 1);
        }
        App.parkForever();
    }

    private static boolean monitorsPin() {
        return Integer.getInteger("java.specification.version") < 24;
    }

    private static Thread startUntil(Thread.State state, String name, App.Body body) {
        Thread thread = start(name, body);
        App.await(() -> thread.getState() == state);
        return thread;
    }

    static Thread start(String name, App.Body body) {
        Thread thread = FACTORY.newThread(App.orExit(body));
        thread.setName(name);
        thread.start();
        return thread;
    }

    private static ThreadFactory findFactory() {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory")
                    .invoke(builder);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    private static ExecutorService newExecutor() {
        try {
            return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                    .invoke(null);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }
}
