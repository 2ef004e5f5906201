package testapps;

import java.nio.ByteBuffer;

/**
 * Crashes on command, in a thread named "crasher" that has gone through Java, C and Java again.
 * The C half is jni/crash.c. Needs -Xbatch.
 */
public final class Crash {
    // Above the page of null pointers, and below where a launcher or the classes can be mapped.
    private static final long UNMAPPED = 0xdead0L;
    private static final int WARM_UP_CALLS = 30_000;
    private static Runnable fault;

    static {
        Native.load();
    }

    private Crash() {}

    public static void main(String[] args) throws Exception {
        App.startUntil(Thread.State.WAITING, "bystander", () -> Parked.recurse(3));
        ByteBuffer unmapped = bufferAt(UNMAPPED);
        crashOn("jni", () -> storeInC(UNMAPPED));
        crashOn("wild-pc", () -> callFromC(UNMAPPED));
        // Until it is compiled, a buffer's store is a call of Unsafe in libjvm.
        crashOn("libjvm", () -> store(unmapped));
        crashOn("compiled", () -> {
            ByteBuffer mapped = ByteBuffer.allocateDirect(1);
            for (int i = 0; i < WARM_UP_CALLS; i++) {
                store(mapped);
            }
            store(unmapped);
        });
        App.serve();
    }

    private static void crashOn(String command, Runnable action) {
        App.command(command, () -> {
            fault = action;
            App.start("crasher", Crash::outer).join();
            throw new IllegalStateException("still alive");
        });
    }

    private static void outer() {
        throughC();
    }

    private static void inner() {
        fault.run();
    }

    private static void store(ByteBuffer buffer) {
        buffer.put(0, (byte) 1);
    }

    /** Calls inner. */
    private static native void throughC();

    private static native ByteBuffer bufferAt(long address);

    private static native void storeInC(long address);

    private static native void callFromC(long address);
}
