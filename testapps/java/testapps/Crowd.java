package testapps;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Crowd THREADS DEPTH [meters [virtual]]. Parks many deep threads. With "meters", the first
 * and the last thread started wake every 100 microseconds and keep the longest gap that they see.
 */
public final class Crowd {
    private static final long METER_PERIOD_NANOS = 100_000;
    private static final AtomicLong LONGEST_GAP_NANOS = new AtomicLong();
    private static final AtomicLong[] TICKS = {new AtomicLong(), new AtomicLong()};

    private Crowd() {}

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        int depth = Integer.parseInt(args[1]);
        boolean metered = args.length > 2;
        App.Starter starter = args.length > 3 ? Virtuals::start : App::start;
        if (metered) {
            App.start("first-meter", () -> meter(TICKS[0]));
        }
        for (int i = 0; i < threads.length; i++) {
            threads[i] = starter.start("worker-" + i, () -> Parked.recurse(depth));
        }
        for (Thread thread : threads) {
            App.await(() -> thread.getState() == Thread.State.WAITING);
        }
        if (metered) {
            App.start("last-meter", () -> meter(TICKS[1]));
            App.command("take-longest-gap-nanos", Crowd::takeLongestGap);
        }
        App.serve();
    }

    private static void meter(AtomicLong ticks) {
        long previous = System.nanoTime();
        while (true) {
            LockSupport.parkNanos(METER_PERIOD_NANOS);
            long now = System.nanoTime();
            LONGEST_GAP_NANOS.accumulateAndGet(now - previous, Math::max);
            previous = now;
            ticks.incrementAndGet();
        }
    }

    /** A meter that has only just been released has yet to record its gap. */
    private static long takeLongestGap() {
        for (AtomicLong ticks : TICKS) {
            long before = ticks.get();
            App.await(() -> ticks.get() > before + 1);
        }
        return LONGEST_GAP_NANOS.getAndSet(0);
    }
}
