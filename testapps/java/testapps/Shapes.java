package testapps;

import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Each kind of compiled frame, made by construction. With the flags in tests/harness/apps.py,
 * compilation is synchronous, and Driver and Gate stay interpreted. A driver calls a method until
 * it must have been compiled, then once more with the gate shut. The method itself never sees a
 * new branch, so it has no reason to leave its compiled code.
 */
public final class Shapes {
    private static final int WARM_UP = 40_000;
    private static final int OSR_TRIPS = 200_000;
    private static final Object LOCK = new Object();
    private static final byte[] MORE_THAN_A_PIPE = new byte[(1 << 20) + 1];
    private static final MethodHandle HANDLE = findHandleTarget();

    private Shapes() {}

    public static void main(String[] args) throws Exception {
        Gate.pass(1);
        App.startUntil(Thread.State.WAITING, "inlined", () -> Driver.run(Shapes::outer));
        App.startUntil(Thread.State.WAITING, "osr", Shapes::longLoop);
        App.startUntil(Thread.State.WAITING, "method-handle", () -> Driver.run(Shapes::viaHandle));
        App.startUntil(Thread.State.WAITING, "mixed", () -> Driver.run(Shapes::compiledCaller));
        App.startUntilBlockedInC("native-wrapper", () -> Driver.run(Shapes::callNative));

        App.startUntil(Thread.State.WAITING, "lock-owner", () -> {
            synchronized (LOCK) {
                App.parkForever();
            }
        });
        Object free = new Object();
        App.startUntil(Thread.State.BLOCKED, "runtime-stub",
                () -> Driver.run(left -> callContend(left == 0 ? LOCK : free)));

        int pipe = Native.pipeThatNobodyReads();
        FileOutputStream full = new FileOutputStream("/proc/self/fd/" + pipe);
        App.start("native-write",
                () -> Driver.run(left -> callWrite(full, left == 0 ? MORE_THAN_A_PIPE.length : 0)));
        App.await(() -> Native.isFull(pipe));

        Base base = new Base();
        App.startUntil(Thread.State.WAITING, "deoptimized",
                () -> Driver.run(left -> speculate(base, left)));
        // The compiled speculate() assumes that nothing overrides Base.value().
        Class.forName("testapps.Shapes$Derived");

        Animal[] animals = Animal.oneOfEach();
        Driver.run(left -> dispatch(animals[left % 3], animals[left % 3]));
        App.serve();
    }

    static int outer(int left) {
        return middle(left) + 1;
    }

    static int middle(int left) {
        return inner(left) + 2;
    }

    static int inner(int left) {
        return Gate.pass(left) + 3;
    }

    static void longLoop() {
        for (int left = OSR_TRIPS; left > -OSR_TRIPS; left--) {
            Gate.pass(left);
        }
    }

    static int viaHandle(int left) throws Throwable {
        return (int) HANDLE.invokeExact(left) + 1;
    }

    static int handleTarget(int left) {
        return Gate.pass(left) + 1;
    }

    static int compiledCaller(int left) {
        return Driver.relay(left, 1, 2, 3, 4, 5, 6, 7, 8) + 1;
    }

    static int compiledCallee(int left, long a, long b, long c, long d, long e, long f, long g) {
        return Gate.pass(left) + (int) (a + b + c + d + e + f + g);
    }

    static int callNative(int left) {
        Native.blockIf(Gate.isShut(left));
        return left;
    }

    static int contend(Object lock) {
        synchronized (lock) {
            return Gate.pass(1);
        }
    }

    static int callContend(Object lock) {
        return contend(lock) + 1;
    }

    static int write(FileOutputStream stream, int count) throws IOException {
        stream.write(MORE_THAN_A_PIPE, 0, count);
        return count;
    }

    static int callWrite(FileOutputStream stream, int count) throws IOException {
        return write(stream, count) + 1;
    }

    static int speculate(Base base, int left) {
        return Gate.pass(left) + base.value();
    }

    /** Calls with three receivers go through vtable and itable stubs. */
    static int dispatch(Animal animal, Legged legged) {
        return animal.weight() + legged.legs();
    }

    private static MethodHandle findHandleTarget() {
        MethodType type = MethodType.methodType(int.class, int.class);
        try {
            return MethodHandles.lookup().findStatic(Shapes.class, "handleTarget", type);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    interface Step {
        int call(int callsLeft) throws Throwable;
    }

    static final class Driver {
        static void run(Step step) {
            try {
                for (int left = WARM_UP; left >= 0; left--) {
                    step.call(left);
                }
            } catch (Throwable failure) {
                throw new AssertionError(failure);
            }
        }

        /** Entered and left through adapters, with arguments on the stack both ways. */
        static int relay(int left, long a, long b, long c, long d, long e, long f, long g, long h) {
            return compiledCallee(left, a, b, c, d, e, f, g + h);
        }
    }

    static final class Gate {
        static boolean isShut(int callsLeft) {
            return callsLeft == 0;
        }

        static int pass(int callsLeft) {
            if (isShut(callsLeft)) {
                App.parkForever();
            }
            return callsLeft;
        }
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    static final class Derived extends Base {
        @Override
        int value() {
            return 2;
        }
    }
}
