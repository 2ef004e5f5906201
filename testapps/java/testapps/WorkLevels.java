package testapps;

/**
 * Virtual threads that yield on their way down a recursion and up again. Each one's name says how
 * many frames of the methods *Level it has, which is exact whenever it is frozen or thawed.
 */
final class WorkLevels implements App.Body {
    private static final int DEEPEST = 80;
    private static final String[] NAMES = new String[DEEPEST + 1];
    private static final RuntimeException FAILURE = new RuntimeException();
    private static final Object MONITOR = new Object();

    enum Style { COMPILED, MIXED, THROWING, LOCKING }

    @Override
    public void run() throws InterruptedException {
        for (int i = 0; i <= DEEPEST; i++) {
            NAMES[i] = "levels-" + i;
        }
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            Style style = Style.values()[i % Style.values().length];
            threads[i] = Virtuals.start(NAMES[0], () -> {
                for (int deepest = 2; deepest <= DEEPEST; deepest += 6) {
                    try {
                        Workloads.sink = outOfLineLevel(style, 1, deepest);
                    } catch (RuntimeException expected) {
                        Workloads.sink = deepest;
                    }
                }
            });
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void note(int depth) {
        Thread.currentThread().setName(NAMES[depth]);
    }

    private static void pause(Style style, int depth) {
        note(depth);
        if (style == Style.LOCKING && depth % 5 == 0) {
            synchronized (MONITOR) {
                Thread.yield();
            }
        } else if (depth % 3 == 0) {
            Thread.yield();
        }
    }

    private static long outOfLineLevel(Style style, int depth, int deepest) {
        try {
            pause(style, depth);
            if (depth < deepest) {
                return 1 + outOfLineWideLevel(style, depth + 1, deepest, 1, 2, 3, 4, 5, 6, 7);
            }
            if (style == Style.THROWING) {
                throw FAILURE;
            }
            return 0;
        } finally {
            note(depth - 1);
        }
    }

    private static long outOfLineWideLevel(Style style, int depth, int deepest, long a, long b,
            long c, long d, long e, long f, long g) {
        try {
            pause(style, depth);
            long sum = depth == deepest ? 0
                    : style == Style.COMPILED ? outOfLineLevel(style, depth + 1, deepest)
                    : interpretedLevel(style, depth + 1, deepest);
            pause(style, depth);
            return sum + a + b + c + d + e + f + g;
        } finally {
            note(depth - 1);
        }
    }

    private static long interpretedLevel(Style style, int depth, int deepest) {
        try {
            pause(style, depth);
            long sum = depth == deepest ? 0
                    : depth % 4 == 0 ? interpretedLevel(style, depth + 1, deepest)
                    : outOfLineLevel(style, depth + 1, deepest);
            pause(style, depth);
            return sum;
        } finally {
            note(depth - 1);
        }
    }
}
