package testapps;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Threads that stand still, each at the end of a different kind of call chain. */
public final class Parked {
    private static final Thread.State WAITING = Thread.State.WAITING;

    private Parked() {}

    public static void main(String[] args) throws Exception {
        // These come before recurse() is hot, so that their stacks are identical.
        for (int i = 0; i < 4; i++) {
            App.startUntil(WAITING, "worker-" + i, () -> recurse(3));
        }
        States.startAll();
        App.startUntilBlockedInC("sandwich", () -> Sandwich.descend(2));
        App.startUntilBlockedInC("deep-sandwich", () -> Sandwich.descend(40));
        App.startUntilBlockedInC("in-signal-handler", Native::blockInSignalHandler);
        App.startUntil(WAITING, "recursion", () -> recurse(300));
        App.startUntil(WAITING, "method-handle", Parked::callThroughHandle);
        App.startUntil(WAITING, "reflection", Parked::callThroughReflection);
        App.startUntil(WAITING, "class-initializer", NeverInitialized::new);
        App.startUntil(WAITING, "many-arguments", () -> spill(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
        App.startUntil(WAITING, "unused-operands", Parked::parkBeforeManyOperands);
        App.command("method-pointer",
                () -> Native.methodPointer(Parked.class.getDeclaredMethod("recurse", int.class),
                        Parked.class.getDeclaredField("WAITING")));
        App.command("forbid-tracing", () -> {
            Native.forbidTracing();
            return "forbidden";
        });
        App.serve();
    }

    static void recurse(int depth) {
        if (depth > 1) {
            recurse(depth - 1);
        } else {
            App.parkForever();
        }
    }

    private static void callThroughHandle() throws Throwable {
        MethodType type = MethodType.methodType(void.class, int.class);
        MethodHandle recurse = MethodHandles.lookup().findStatic(Parked.class, "recurse", type);
        MethodHandles.insertArguments(recurse, 0, 1).invokeExact();
    }

    private static void callThroughReflection() throws ReflectiveOperationException {
        Parked.class.getDeclaredMethod("recurse", int.class).invoke(null, 1);
    }

    /** More arguments than registers, so that some travel on the stack. */
    private static long spill(long a, long b, long c, long d, long e, long f, long g, long h,
            long i, double j) {
        App.parkForever();
        return a + b + c + d + e + f + g + h + i + (long) j;
    }

    /** On AArch64 its callee's whole frame fits in the room that it keeps for operands. */
    private static void parkBeforeManyOperands() {
        App.parkForever();
        spill(1, 2, 3, 4, 5, 6, 7, 8, spill(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 10);
    }

    private static final class NeverInitialized {
        static {
            App.parkForever();
        }
    }
}
