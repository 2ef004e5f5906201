package testapps;

/** Calls into C and back, through compiled and interpreted wrappers. */
final class WorkJni implements App.Body {
    private final int[] values = new int[16];

    @Override
    public void run() {
        int total = 0;
        for (int i = 0; i < 100; i++) {
            total += Native.scramble(i) + callBack(values, i % 3);
        }
        Workloads.sink = total;
    }

    /** Calls calledBack() with one less. */
    private synchronized native int callBack(int[] array, int depth);

    private int calledBack(int depth) {
        return depth < 0 ? hashCode() : callBack(values, depth) + 1;
    }
}
