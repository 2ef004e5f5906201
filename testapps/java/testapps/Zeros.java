package testapps;

/**
 * Interpreted frames that hold a zero which they no longer need. One was never compiled. The other
 * was inlined, without ever being compiled by itself, and then lost its 7 to a deoptimisation.
 */
public final class Zeros {
    private static final int CALLS = 20_000;
    private static volatile boolean isWaiting, isDeoptimized;
    private static long total;

    private Zeros() {}

    static class Base {
        int value() {
            return 1;
        }
    }

    static final class Derived extends Base {
        @Override
        int value() {
            return 2;
        }
    }

    public static void main(String[] args) throws Exception {
        App.startUntil(Thread.State.WAITING, "cold", () -> cold(0, null));
        Base base = new Base();
        Thread warm = App.start("inlined", () -> {
            for (int left = CALLS; left >= 0; left--) {
                outlinedCaller(base, left);
            }
        });
        App.await(() -> isWaiting);
        Class.forName("testapps.Zeros$Derived");
        isDeoptimized = true;
        App.await(() -> warm.getState() == Thread.State.WAITING);
        App.serve();
    }

    private static void cold(int zero, Object nothing) {
        App.parkForever();
    }

    private static void outlinedCaller(Base base, int left) {
        if (left == 0) {
            inlinedOnce(left + 7);
        }
        total += base.value();
    }

    private static void inlinedOnce(int lost) {
        interpretedWait();
        App.parkForever();
    }

    private static void interpretedWait() {
        isWaiting = true;
        while (!isDeoptimized) {
            Thread.yield();
        }
    }
}
