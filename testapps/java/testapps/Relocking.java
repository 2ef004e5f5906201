package testapps;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Threads that take new locks all the time, so that every collection moves them, and never in an
 * order that could deadlock.
 */
public final class Relocking {
    private static final AtomicLong ROUNDS = new AtomicLong();
    private static volatile Object shared = new Locks.Contended();
    private static volatile Object sink;

    private Relocking() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3; i++) {
            App.start("locker-" + i, () -> {
                while (true) {
                    outer(sink = new Locks.Outer());
                }
            });
        }
        Garbage.offerCommand();
        App.serve();
    }

    private static void outer(Object own) throws InterruptedException {
        synchronized (own) {
            contended(shared);
        }
    }

    private static void contended(Object lock) throws InterruptedException {
        synchronized (lock) {
            Thread.sleep(1);
            if (ROUNDS.incrementAndGet() % 20 == 0) {
                shared = new Locks.Contended();
            }
        }
    }
}
