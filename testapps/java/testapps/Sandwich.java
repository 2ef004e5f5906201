package testapps;

/** Java calls C calls Java, to any depth. The C half is jni/sandwich.c. */
final class Sandwich {
    static {
        Native.load();
    }

    private Sandwich() {}

    /** Crosses into C `layers` times, and blocks there. */
    static void descend(int layers) {
        cross(layers - 1);
    }

    private static native void cross(int layersLeft);
}
