package testapps;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Shares SCENE [NUMBER]. Threads that do as much work under first() as under second(), in
 * ways that tempt a sampler to favour one. The command "first" gives its share of the CPU time
 * that both have used since it was last asked. In the scene "clock", "interrupted" gives the
 * nanoseconds that a spinning thread has been kept from its loop.
 */
public final class Shares {
    private static final int STEPS_IN_SMALL_REQUEST = 400_000;
    private static final int SMALL_FOR_EACH_LARGE = 20;
    private static final int SHORTEST_INTERRUPTION_NANOS = 500;
    private static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    private static final AtomicLong IN_FIRST = new AtomicLong();
    private static final AtomicLong IN_SECOND = new AtomicLong();
    private static final AtomicLong INTERRUPTED = new AtomicLong();
    private static volatile long sink;

    private Shares() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) {
            first(100);
            second(100);
        }
        int number = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        CountDownLatch go = new CountDownLatch(1);
        for (int i = 0; i < (args[0].equals("crowd") ? number : 1); i++) {
            App.Body round = round(args[0], number, new Random(i));
            App.start("burner", () -> {
                go.await();
                while (true) {
                    round.run();
                }
            });
        }
        App.command("go", () -> {
            go.countDown();
            return "going";
        });
        App.command("first", () -> {
            double first = IN_FIRST.getAndSet(0);
            return first / (first + IN_SECOND.getAndSet(0));
        });
        App.command("interrupted", INTERRUPTED::get);
        App.serve();
    }

    private static App.Body round(String scene, int number, Random chance) {
        switch (scene) {
            case "requests":
                return () -> serveRequests(chance);
            case "parts":
                return () -> {
                    pause(chance);
                    inTurn(STEPS_IN_SMALL_REQUEST / 2);
                };
            case "crowd":
                return () -> sink += work(STEPS_IN_SMALL_REQUEST);
            case "clock":
                return () -> watchClock(number);
            case "steady":
                return () -> spinAt(number);
            case "births":
                return () -> App.start("brief", () -> inTurn(number)).join();
            case "deep":
                return () -> {
                    viaFirst(number);
                    viaSecond(number);
                };
            case "virtual":
                return () -> Virtuals.start("visitor", () -> {
                    viaFirst(number);
                    viaSecond(number);
                }).join();
            default:
                throw new IllegalArgumentException(scene);
        }
    }

    private static void watchClock(int depth) {
        if (depth > 0) {
            watchClock(depth - 1);
            return;
        }
        long last = System.nanoTime();
        for (int i = 0; i < 1_000_000; i++) {
            long now = System.nanoTime();
            if (now - last > SHORTEST_INTERRUPTION_NANOS) {
                INTERRUPTED.addAndGet(now - last);
            }
            last = now;
        }
    }

    private static void spinAt(int depth) {
        while (depth == 0) {
            inTurn(STEPS_IN_SMALL_REQUEST);
        }
        spinAt(depth - 1);
    }

    private static void pause(Random chance) {
        LockSupport.parkNanos(500_000 + chance.nextInt(1_000_000));
    }

    private static void serveRequests(Random chance) {
        for (int i = 0; i < SMALL_FOR_EACH_LARGE; i++) {
            pause(chance);
            timed(IN_FIRST, () -> first(STEPS_IN_SMALL_REQUEST));
        }
        pause(chance);
        timed(IN_SECOND, () -> second(SMALL_FOR_EACH_LARGE * STEPS_IN_SMALL_REQUEST));
    }

    private static void inTurn(int steps) {
        timed(IN_FIRST, () -> first(steps));
        timed(IN_SECOND, () -> second(steps));
    }

    private static void timed(AtomicLong total, Runnable part) {
        long began = CLOCK.getCurrentThreadCpuTime();
        part.run();
        total.addAndGet(CLOCK.getCurrentThreadCpuTime() - began);
    }

    /** The frames between these and the work are alike, so that only a true join tells them apart. */
    private static void viaFirst(int depth) {
        descend(depth, true);
    }

    private static void viaSecond(int depth) {
        descend(depth, false);
    }

    private static void descend(int depth, boolean isFirst) {
        if (depth > 0) {
            descend(depth - 1, isFirst);
            return;
        }
        Thread.yield(); // on a virtual thread, this leaves the older frames in the heap
        if (isFirst) {
            first(5 * STEPS_IN_SMALL_REQUEST);
        } else {
            second(5 * STEPS_IN_SMALL_REQUEST);
        }
    }

    private static void first(int steps) {
        sink += work(steps);
    }

    private static void second(int steps) {
        sink += work(steps);
    }

    private static long work(int steps) {
        long value = sink | 1;
        for (int i = 0; i < steps; i++) {
            value ^= value << 13;
            value ^= value >>> 7;
        }
        return value;
    }
}
