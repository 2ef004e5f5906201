package testapps;

/** On "call", its worker calls into a class. After "gc", ZGC has yet to mend that one's mirror. */
public final class FirstCall {
    private static volatile boolean isSpinning, mayCall;

    private static final class Callee {
        static void call() {}
    }

    private FirstCall() {}

    private static void run() {
        Callee.call(); // links the call
        isSpinning = true;
        while (!mayCall) {}
        Callee.call();
        App.parkForever();
    }

    public static void main(String[] args) throws Exception {
        App.start("worker", FirstCall::run);
        App.await(() -> isSpinning);
        App.command("call", () -> mayCall = true);
        App.serve();
    }
}
