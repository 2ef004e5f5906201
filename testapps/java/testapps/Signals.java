package testapps;

/** Usage: Signals [spin]. Counts the real-time signals that reach it. */
public final class Signals {
    private static volatile long rounds;

    private Signals() {}

    public static void main(String[] args) throws Exception {
        int signal = Native.countSignals();
        for (int i = 0; i < 50; i++) {
            App.startUntil(Thread.State.WAITING, "worker-" + i, () -> Parked.recurse(10));
        }
        if (args.length > 0) {
            App.start("burner", () -> {
                while (true) {
                    rounds++;
                }
            });
            App.await(() -> rounds > 0);
        }
        App.command("signal-number", () -> signal);
        App.command("signals-received", Native::signalsReceived);
        App.serve();
    }
}
