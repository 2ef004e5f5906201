package testapps;

import java.util.concurrent.atomic.AtomicLong;

/** Starts and ends threads as fast as it can, beside one that stays. */
public final class Churn {
    private static final AtomicLong FINISHED = new AtomicLong();

    private Churn() {}

    public static void main(String[] args) throws Exception {
        App.startUntil(Thread.State.WAITING, "steady", () -> Parked.recurse(5));
        for (int i = 0; i < 3; i++) {
            App.start("spawner-" + i, Churn::spawn);
        }
        App.await(() -> FINISHED.get() > 100);
        App.command("threads-finished", FINISHED::get);
        App.serve();
    }

    private static void spawn() throws InterruptedException {
        while (true) {
            App.start("short-lived", FINISHED::incrementAndGet).join();
        }
    }
}
