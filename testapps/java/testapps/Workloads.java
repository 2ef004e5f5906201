package testapps;

import java.util.concurrent.atomic.AtomicLong;

/** Usage: Workloads NAME. Repeats one kind of work on the thread "worker", for `make accuracy`. */
public final class Workloads {
    static volatile Object sink;
    private static final AtomicLong ROUNDS = new AtomicLong();

    private Workloads() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        App.Body round = (App.Body) Class.forName("testapps.Work" + args[0])
                .getDeclaredConstructor().newInstance();
        App.start("worker", () -> {
            while (true) {
                round.run();
                ROUNDS.incrementAndGet();
            }
        });
        App.command("rounds", ROUNDS::get);
        App.serve();
    }
}
