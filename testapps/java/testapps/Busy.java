package testapps;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Threads that never rest, so that a stop finds them in prologues, stubs, adapters and the VM.
 * tests/e2e/test_busy.py holds their call graph.
 */
public final class Busy {
    private static final int WARM_UP = 30_000;
    private static final Animal[] ANIMALS = Animal.oneOfEach();
    private static final int[] SOURCE = new int[512];
    private static final AtomicInteger WARM_THREADS = new AtomicInteger();
    static volatile Object sink;

    private enum Work { CALLS, DISPATCH, COPY, JNI, ALLOCATE, MATHS, THROW }

    private Busy() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        for (Work work : Work.values()) {
            App.start("busy-" + work, () -> spin(work));
        }
        App.await(() -> WARM_THREADS.get() == Work.values().length);
        App.serve();
    }

    private static void spin(Work work) {
        int value = 1;
        for (long round = 0;; round++) {
            value += step(work, (int) round & 0xffff, value);
            if (round == WARM_UP) {
                WARM_THREADS.incrementAndGet();
            }
        }
    }

    private static int step(Work work, int round, int value) {
        if (work == Work.CALLS) {
            return even(6 + (round & 7), value);
        } else if (work == Work.DISPATCH) {
            return dispatch(ANIMALS[round % 3], ANIMALS[(round + 1) % 3]);
        } else if (work == Work.COPY) {
            return copy(round & 255);
        } else if (work == Work.JNI) {
            return Native.scramble(value);
        } else if (work == Work.ALLOCATE) {
            return allocate(round & 1023);
        } else if (work == Work.MATHS) {
            return power(round);
        }
        return recover((round & 7) == 0 ? null : SOURCE);
    }

    private static int even(int depth, int value) {
        return depth == 0 ? value : odd(depth - 1, value * 31) + 1;
    }

    private static int odd(int depth, int value) {
        return depth == 0 ? value : even(depth - 1, value ^ 17) + 2;
    }

    private static int dispatch(Animal animal, Legged legged) {
        return animal.weight() + legged.legs();
    }

    private static int copy(int count) {
        System.arraycopy(SOURCE, 0, SOURCE, 256, count);
        return count;
    }

    private static int allocate(int size) {
        sink = new long[size];
        return size;
    }

    /** The interpreter's entry for it calls a stub or C code, and builds no frame. */
    private static int power(int base) {
        return (int) Math.pow(base, 0.3);
    }

    private static int recover(int[] array) {
        try {
            return length(array);
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    private static int length(int[] array) {
        return array.length;
    }
}
