package testapps;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Two threads that wake every 100 microseconds and keep the longest gap that they see. */
final class PauseMeters {
    private static final long PERIOD_NANOS = 100_000;
    private static final AtomicLong LONGEST_GAP_NANOS = new AtomicLong();
    private static final AtomicLong[] TICKS = {new AtomicLong(), new AtomicLong()};

    private PauseMeters() {}

    static void startFirst() {
        App.start("first-meter", () -> meter(TICKS[0]));
    }

    static void startLast() {
        App.start("last-meter", () -> meter(TICKS[1]));
        App.command("take-longest-gap-nanos", PauseMeters::takeLongestGap);
    }

    private static void meter(AtomicLong ticks) {
        long previous = System.nanoTime();
        while (true) {
            LockSupport.parkNanos(PERIOD_NANOS);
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
