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
