package testapps;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

/** Any number of locks that are held or waited for. Half are monitors, and half ReentrantLocks. */
final class MultitudeLocks {
    private static final int NONE = -1;

    private MultitudeLocks() {}

    /** Takes two locks in each frame, and parks. */
    static void hold(int count) {
        if (count <= 0) {
            App.parkForever();
        }
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        synchronized (lock) {
            hold(count - 2);
        }
    }

    /** Each thread waits for the one before it. */
    static void startChain(int count) {
        startWaiters(count, i -> i == 0 ? NONE : i - 1);
    }

    /** Half of the threads form one cycle, and the others deadlock in pairs. */
    static void startDeadlocks(int count) {
        int cycle = count / 4 * 2;
        startWaiters(2 * cycle, i -> i < cycle ? (i + 1) % cycle : i ^ 1);
    }

    /** Thread i takes lock i, and once all have theirs, the lock that `wanted` gives. */
    private static void startWaiters(int count, IntUnaryOperator wanted) {
        List<ReentrantLock> locks = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        CountDownLatch allHeld = new CountDownLatch(count);
        CountDownLatch allPassed = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            locks.add(new ReentrantLock());
        }
        for (int i = 0; i < count; i++) {
            int own = i;
            threads.add(App.start("waiter-" + i, () -> withLock(locks, own, () -> {
                allHeld.countDown();
                allHeld.await();
                allPassed.countDown();
                withLock(locks, wanted.applyAsInt(own), App::parkForever);
            })));
        }
        App.await(() -> allPassed.getCount() == 0);
        for (Thread thread : threads) {
            App.await(() -> thread.getState() != Thread.State.RUNNABLE);
        }
    }

    private static void withLock(List<ReentrantLock> locks, int index, App.Body body)
            throws Throwable {
        if (index == NONE) {
            body.run();
        } else if (index % 2 == 0) {
            synchronized (locks.get(index)) {
                body.run();
            }
        } else {
            locks.get(index).lock();
            body.run();
        }
    }
}
