package testapps;

/** The native methods of Calls. Those that give a boolean for a call say whether it was whole. */
final class CallsInC {
    static {
        System.loadLibrary("testapps");
    }

    private CallsInC() {}

    /** Null past the last kind. */
    static native String nameOf(int kind);

    static native long open(int kind);

    /** In this thread, or in one that the JVM does not know. */
    static native boolean perform(long call, boolean isAttached);

    /** The id of that thread, or 0 before it has begun. */
    static native int callerOf(long call);

    static native void release(long call);

    static native void close(long call);

    static native int threadId();

    /** Whether the thread is blocked, and not merely on a lock. */
    static native boolean isInCall(int threadId);

    static native boolean poll(int millis);

    static native boolean sleep(int millis);

    static native boolean randomize(int size);

    /** Starts a thread that attaches, detaches and makes a call, again and again. Gives its id. */
    static native int startVisitor();

    /** Ends it, and says whether all its calls were whole. */
    static native boolean endVisitor();

    static native void spin();

    static native boolean isSpinning();

    static native void stopSpinning();
}
