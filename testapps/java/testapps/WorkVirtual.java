package testapps;

import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads that freeze and thaw at every depth, and contend for locks. */
final class WorkVirtual implements App.Body {
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final Object MONITOR = new Object();

    @Override
    public void run() throws InterruptedException {
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = Virtuals.start("virtual-" + i, () -> {
                for (int round = 0; round < 50; round++) {
                    Workloads.sink = interpretedOuter(round);
                }
            });
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static long work(long seed) {
        Thread.yield();
        for (int i = 0; i < 300; i++) {
            seed = seed * 31 + new long[i % 16 + 1].length;
        }
        return seed;
    }

    private static long interpretedOuter(long seed) {
        return work(outOfLineWide(work(seed), 1, 2, 3, 4, 5, 6, 7, 8, 9));
    }

    private static long outOfLineWide(long seed, long a, long b, long c, long d, long e, long f,
            long g, long h, long i) {
        return work(outOfLineLocked(work(seed), a, b, c, d, e, f, g, h, i)) + h + i;
    }

    private static long outOfLineLocked(long seed, long a, long b, long c, long d, long e, long f,
            long g, long h, long i) {
        LOCK.lock();
        try {
            seed = work(seed);
        } finally {
            LOCK.unlock();
        }
        return work(interpretedInner(seed)) + a + b + c + d + e + f + g + h + i;
    }

    private static long interpretedInner(long seed) {
        return work(outOfLineSynchronized(seed));
    }

    private static long outOfLineSynchronized(long seed) {
        synchronized (MONITOR) {
            return work(seed);
        }
    }
}
