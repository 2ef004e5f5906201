package testapps;

/** Does little but have the VM throw at an index that is out of bounds. */
final class WorkOutOfBounds implements App.Body {
    private final int[] empty = {};

    @Override
    public void run() {
        try {
            empty[0]++;
        } catch (ArrayIndexOutOfBoundsException expected) {
            Workloads.sink = expected;
        }
    }
}
