package testapps;

/**
 * A thread named "coder" that is parked under a compiled method, with a known long in its frames,
 * and compiled calls of each kind.
 */
final class ExhibitCode {
    private static final int CALLS_TO_COMPILE = 20_000;
    private static final int CALLS_FOR_C1 = 1_000;

    private static long sink;

    private ExhibitCode() {}

    private static class Gear {
        int outlinedTeeth() {
            return 1;
        }
    }

    private static final class Spur extends Gear {
        @Override
        int outlinedTeeth() {
            return 2;
        }
    }

    private static final class NeverLoaded {}

    static void start() throws Exception {
        App.startUntil(Thread.State.WAITING, "coder", ExhibitCode::interpretedDriver);
    }

    private static void interpretedDriver() {
        Gear[] gears = {new Gear(), new Spur()};
        for (int i = 0; i < CALLS_TO_COMPILE; i++) {
            outlinedMixer(i, false);
            outlinedCountdown(2, gears[i % gears.length]);
        }
        for (int i = 0; i < CALLS_FOR_C1; i++) {
            outlinedUnresolved(false);
        }
        outlinedMixer(1, true);
    }

    /** C1 leaves the class to be patched in later. */
    private static NeverLoaded outlinedUnresolved(boolean makes) {
        return makes ? new NeverLoaded() : null;
    }

    /** It calls itself, and goes through a vtable stub. */
    private static int outlinedCountdown(int left, Gear gear) {
        return left == 0 ? gear.outlinedTeeth() : outlinedCountdown(left - 1, gear) + 1;
    }

    private static void outlinedMixer(long seed, boolean stays) {
        sink = inlinedStep(seed, stays) ^ 0x1234_5678_9abc_def1L;
    }

    private static long inlinedStep(long seed, boolean stays) {
        return interpretedLeaf(seed, stays) + 1; // line: step
    }

    private static long interpretedLeaf(long seed, boolean stays) {
        long needle = 0x5eed_c0de_0000_0000L + seed;
        if (stays) {
            App.parkForever();
        }
        return needle;
    }
}
