package testapps;

/** Counts the real-time signals that reach it. */
public final class Signals {
    private Signals() {}

    public static void main(String[] args) throws Exception {
        int signal = Native.countSignals();
        for (int i = 0; i < 50; i++) {
            App.startUntil(Thread.State.WAITING, "worker-" + i, () -> Parked.recurse(10));
        }
        App.command("signal-number", () -> signal);
        App.command("signals-received", Native::signalsReceived);
        App.serve();
    }
}
