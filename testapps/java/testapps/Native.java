package testapps;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** The small services of jni/native.c. */
final class Native {
    static {
        System.loadLibrary("testapps");
    }

    private Native() {}

    /** Does nothing but initialise this class, which loads the library. */
    static void load() {}

    static native void blockIf(boolean forever);

    static native int blockedThreads();

    /** Takes the monitor with JNI, so no frame records it. */
    static native void enterAndBlock(Object lock);

    /** Starts a native thread, "attached", which takes both monitors and has no Java frame. */
    static native void attachAndEnter(Object first, Object second);

    /** From now on, a collection that begins never ends. */
    static native void blockInCollections();

    /** The descriptor of its writing end. */
    static native int pipeThatNobodyReads();

    static native boolean isFull(int pipe);

    static native int scramble(int seed);

    /** `staticField` is any static field of the method's class. */
    static native long methodPointer(Method method, Field staticField);

    /** Returns the number of the real-time signal that is counted from now on. */
    static native int countSignals();

    static native long signalsReceived();

    /** Raises a signal whose handler never returns. */
    static native void blockInSignalHandler();

    /** Makes the process one that only CAP_SYS_PTRACE may trace. */
    static native void forbidTracing();
}
