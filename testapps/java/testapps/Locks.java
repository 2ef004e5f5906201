package testapps;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Each way to hold a lock or to wait for one, with no deadlock. With the argument "warm" and the
 * flags in tests/harness/apps.py, the monitors are in compiled frames, as in Shapes.
 */
public final class Locks {
    static final class Outer {}

    static final class Inner {}

    static final class Contended {}

    static final class Signal {}

    static final class Temporary {
        int count;
    }

    private static final Object CONSTANT = new Outer();
    private static boolean isWarm;

    private Locks() {}

    public static void main(String[] args) throws Exception {
        isWarm = args.length > 0;
        Native.load();
        Shapes.Gate.pass(1);
        startHolders();
        startMonitorWaiters();
        startParkers();
        App.startUntil(Thread.State.WAITING, "initializer", () -> SlowClass.use());
        Thread user = App.start("class-user", () -> SlowClass.use());
        App.await(() -> user.getStackTrace().length > 2);
        Garbage.offerCommand();
        App.serve();
    }

    private static void start(Thread.State state, String name, Shapes.Step step) {
        App.startUntil(state, name, () -> run(step));
    }

    private static void run(Shapes.Step step) throws Throwable {
        if (isWarm) {
            Shapes.Driver.run(step);
        }
        step.call(0);
    }

    private static void startHolders() {
        Object outer = new Outer();
        Object inner = new Inner();
        Object twice = new Inner();
        Locks receiver = new Locks();
        start(Thread.State.WAITING, "nested", left -> nested(outer, inner, left));
        start(Thread.State.WAITING, "recursive", left -> nested(twice, twice, left));
        start(Thread.State.WAITING, "methods", left -> receiver.instanceMethod(left));
        start(Thread.State.WAITING, "constant", Locks::constant);
        start(Thread.State.WAITING, "eliminated", Locks::eliminated);
        App.startUntil(Thread.State.BLOCKED, "wants-outer", () -> nested(outer, new Inner(), 0));
        App.startUntil(Thread.State.BLOCKED, "wants-class", () -> staticMethod(0));
    }

    private static void startMonitorWaiters() {
        Object contended = new Contended();
        start(Thread.State.WAITING, "owner", left -> hold(contended, left));
        for (int i = 0; i < 3; i++) {
            Object own = new Outer();
            start(Thread.State.BLOCKED, "contender-" + i,
                    left -> nested(own, left == 0 ? contended : new Inner(), left));
        }
        App.startUntil(Thread.State.WAITING, "waiter", () -> await(new Signal()));
        Object signal = new Signal();
        Thread notified = App.startUntil(Thread.State.WAITING, "notified", () -> await(signal));
        App.startUntil(Thread.State.WAITING, "notifier", () -> {
            synchronized (signal) {
                signal.notifyAll();
                App.parkForever();
            }
        });
        App.await(() -> notified.getState() == Thread.State.BLOCKED);

        Object ofJni = new Contended();
        App.startUntilBlockedInC("jni-owner", () -> Native.enterAndBlock(ofJni));
        App.startUntil(Thread.State.BLOCKED, "jni-contender", () -> Native.enterAndBlock(ofJni));
    }

    private static void startParkers() {
        Lock reentrant = new ReentrantLock();
        App.startUntil(Thread.State.WAITING, "lock-owner", () -> take(reentrant));
        App.startUntil(Thread.State.WAITING, "lock-taker-0", () -> take(reentrant));
        App.startUntil(Thread.State.WAITING, "lock-taker-1", () -> take(reentrant));
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        App.startUntil(Thread.State.WAITING, "writer", () -> take(shared.writeLock()));
        App.startUntil(Thread.State.WAITING, "reader", () -> take(shared.readLock()));
        Lock abandoned = new ReentrantLock();
        Thread deserter = App.start("deserter", abandoned::lock);
        App.await(() -> !deserter.isAlive());
        App.startUntil(Thread.State.WAITING, "abandoned", () -> take(abandoned));
        App.startUntil(Thread.State.WAITING, "latched", new CountDownLatch(1)::await);
        Lock guard = new ReentrantLock();
        Condition condition = guard.newCondition();
        App.startUntil(Thread.State.WAITING, "conditional", () -> {
            guard.lock();
            condition.awaitUninterruptibly();
        });
    }

    static int nested(Object outer, Object inner, int left) {
        synchronized (outer) {
            return hold(inner, left) + 1;
        }
    }

    static int hold(Object lock, int left) {
        synchronized (lock) {
            return Shapes.Gate.pass(left);
        }
    }

    synchronized int instanceMethod(int left) {
        return staticMethod(left) + 1;
    }

    static synchronized int staticMethod(int left) {
        return Shapes.Gate.pass(left);
    }

    static int constant(int left) {
        synchronized (CONSTANT) {
            return Shapes.Gate.pass(left);
        }
    }

    /** C2 sees that no other thread can reach the object, and never makes it. */
    static int eliminated(int left) {
        Temporary temporary = new Temporary();
        synchronized (temporary) {
            temporary.count = left;
            return Shapes.Gate.pass(left) + temporary.count;
        }
    }

    private static void await(Object signal) throws InterruptedException {
        synchronized (signal) {
            while (true) {
                signal.wait();
            }
        }
    }

    private static void take(Lock lock) {
        lock.lock();
        App.parkForever();
    }

    static final class SlowClass {
        static {
            App.parkForever();
        }

        static void use() {}
    }
}
