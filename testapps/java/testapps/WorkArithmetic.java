package testapps;

/** Nearly all of its time goes on a small method that has no safepoint, once it is inlined. */
final class WorkArithmetic implements App.Body {
    private long state = 1;
    private long negatives;
    private long odds;

    @Override
    public void run() {
        for (int i = 0; i < 1000; i++) {
            state = mix(state);
        }
    }

    /** It branches because an emulator stops a thread only where a block of instructions begins. */
    private long mix(long value) {
        long mixed = (value ^ value >>> 29) * 0x9e3779b97f4a7c15L;
        if (mixed < 0) {
            negatives += mixed;
        }
        if ((mixed & 1 << 20) != 0) {
            odds ^= mixed * 31;
        }
        return mixed;
    }
}
