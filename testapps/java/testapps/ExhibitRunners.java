package testapps;

/** Threads that never stand still for long. In each frame, every variable follows from `n`. */
final class ExhibitRunners {
    private static volatile boolean isOver;
    private static volatile Object sink;

    private ExhibitRunners() {}

    static String start(boolean hasVirtual) {
        App.start("spinner", ExhibitRunners::interpretedSpinner);
        App.start("mover", ExhibitRunners::interpretedMover);
        if (hasVirtual) {
            Virtuals.start("virtual-mover", ExhibitRunners::interpretedMover);
        }
        return "running";
    }

    private static void interpretedSpinner() {
        for (int n = 1; n <= ExhibitLocals.CALLS_FOR_C2; n++) {
            outlinedSpin(n, "n" + n, new int[n % 50], n % 3);
        }
        outlinedSpin(7, new String("n7"), new int[7], Long.MAX_VALUE);
    }

    /** It calls nothing, so that a safepoint finds its variables in registers. */
    private static void outlinedSpin(int n, String text, int[] array, long trips) {
        long triple = 3L * n;
        double half = n / 2.0;
        float quarter = n / 4f;
        for (long trip = 0; trip < trips && !isOver; trip++) {
            n ^= 1;
            triple = 3L * n;
            half = n / 2.0;
            quarter = n / 4f;
        }
        sink = n + triple + half + quarter < 0 ? text : array;
    }

    private static void interpretedMover() throws InterruptedException {
        for (int n = 1;; n = n % 1_000_000 + 1) {
            outlinedMove(n, "n" + n, new int[n % 50]);
        }
    }

    private static void outlinedMove(int n, String text, int[] array) throws InterruptedException {
        long triple = 3L * n;
        interpretedMove(n + 1, "n" + (n + 1), new int[(n + 1) % 50]);
        sink = new long[n % 100];
        sink = n + triple < 0 ? text : array;
    }

    private static void interpretedMove(int n, String text, int[] array)
            throws InterruptedException {
        double half = n / 2.0;
        if (n % 100 == 0) {
            Thread.sleep(1);
        }
        sink = n + half < 0 ? text : array;
    }
}
