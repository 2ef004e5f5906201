package testapps;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;

/** The steady load of an incident's app, and what the app can tell of its own progress. */
final class Chores {
    static final AtomicLong DONE = new AtomicLong();
    static volatile Object result;

    private Chores() {}

    /** The arguments of these apps are a scene, "faulty" or "healthy", and perhaps a port. */
    static boolean isFaulty(String[] args) {
        return args[1].equals("faulty");
    }

    static void repeat(String name, int threads, int pauseMillis, App.Body chore) {
        for (int i = 0; i < threads; i++) {
            App.start(name + "-" + i, () -> {
                while (true) {
                    chore.run();
                    DONE.incrementAndGet();
                    Thread.sleep(pauseMillis);
                }
            });
        }
    }

    static long compute(int rounds) {
        long value = System.nanoTime();
        for (int i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L + (value >>> 29);
        }
        return value;
    }

    /** A leak stops just short of the end, so that the collector thrashes for as long as needed. */
    static long heapRoom() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
    }

    private static long collectorMillis() {
        return ManagementFactory.getGarbageCollectorMXBeans()
                .stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                .sum();
    }

    /** Over the next second. */
    private static long collectorPercent() throws InterruptedException {
        long start = System.nanoTime();
        long before = collectorMillis();
        Thread.sleep(1000);
        return (collectorMillis() - before) * 100_000_000 / (System.nanoTime() - start);
    }

    static void serve() throws Exception {
        collectorMillis(); // loads its classes while there is room
        App.command("done", DONE::get);
        App.command("collecting", Chores::collectorPercent);
        App.serve();
    }
}
