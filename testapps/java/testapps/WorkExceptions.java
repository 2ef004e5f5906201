package testapps;

/** Exceptions of every origin, unwinding through handlers, locks and all kinds of frame. */
final class WorkExceptions implements App.Body {
    private static final RuntimeException READY_MADE = new IllegalStateException();
    private final int[][] arrays = {null, {}, {0}, {1}};
    private int round;
    private int unwound;

    @Override
    public void run() {
        try {
            Workloads.sink = descend(round % 7, round % 6);
        } catch (RuntimeException expected) {
            Workloads.sink = expected;
        }
        if (++round % 20_000 == 0) {
            try {
                overflow();
            } catch (StackOverflowError expected) {
                Workloads.sink = expected;
            }
        }
    }

    private int descend(int depth, int kind) {
        try {
            return depth == 0 ? fail(kind) : depth == 3 ? interpreted(depth, kind)
                    : locked(depth, kind);
        } finally {
            unwound++;
        }
    }

    private synchronized int locked(int depth, int kind) {
        return descend(depth - 1, kind) + 1;
    }

    private int interpreted(int depth, int kind) {
        return descend(depth - 1, kind) + 2;
    }

    private int fail(int kind) {
        if (kind >= arrays.length) {
            throw kind == arrays.length ? READY_MADE : new IllegalArgumentException();
        }
        return 1 / arrays[kind][0];
    }

    private int overflow() {
        return overflow() + 1;
    }
}
