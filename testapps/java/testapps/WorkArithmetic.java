package testapps;

/** Nearly all of its time goes on a small method that has no safepoint, once it is inlined. */
final class WorkArithmetic implements App.Body {
    private long state = 1;

    @Override
    public void run() {
        for (int i = 0; i < 1000; i++) {
            state = mix(state);
        }
    }

    private static long mix(long value) {
        return (value ^ value >>> 29) * 0x9e3779b97f4a7c15L;
    }
}
