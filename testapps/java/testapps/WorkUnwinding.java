package testapps;

/** Does little but pass one exception from a compiled callee to its caller's handler. */
final class WorkUnwinding implements App.Body {
    private static final RuntimeException READY_MADE = new IllegalStateException();

    @Override
    public void run() {
        try {
            outOfLineThrow();
        } catch (IllegalStateException expected) {
            Workloads.sink = expected;
        }
    }

    private static void outOfLineThrow() {
        throw READY_MADE;
    }
}
