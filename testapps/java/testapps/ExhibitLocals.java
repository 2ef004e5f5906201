package testapps;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/**
 * Threads named "locals-*" that stand still in frames whose variables are known. A driver calls a
 * method until it must have been compiled, and then once more with `left` at 0, which stays.
 */
final class ExhibitLocals {
    static final int CALLS_FOR_C1 = 400;
    static final int CALLS_FOR_C2 = 20_000;
    private static final int OSR_TRIPS = 100_000;
    private static final long BIG = 0x1234_5678_9abc_def0L;
    private static final AtomicInteger STAYING = new AtomicInteger();

    private static Object sink;
    private static long total;

    private ExhibitLocals() {}

    static void start() throws Exception {
        startAll(App::start);
    }

    static void startAll(App.Starter starter) throws Exception {
        ExhibitLocals self = new ExhibitLocals();
        Object[] made = {new Point(1, 2), new Base(), new Merged()};
        interpretedStay(made.length);
        stay(starter, "interpreted", () -> self.interpretedKinds(true, (byte) -8, '\u00e9',
                (short) -300, -70_000, BIG, 1.5f, -2.25e100, new String("text"), new int[3][]));
        stay(starter, "scopes", () -> interpretedScopes(1));
        stay(starter, "c1", () -> interpretedDrive(CALLS_FOR_C1,
                left -> self.outlinedTier3(left, BIG + left, left + 0.5, new String("one"))));
        stay(starter, "c2", () -> interpretedDrive(CALLS_FOR_C2, left -> self.outlinedTier4(left,
                BIG + left, left + 0.5, left - 1.5f, new String("two"), 7, 8, 9 + left)));
        stay(starter, "escape", () -> interpretedDrive(CALLS_FOR_C2,
                left -> outlinedEscape(left, new String("held"))));
        stay(starter, "merge", () -> interpretedDrive(CALLS_FOR_C2, ExhibitLocals::outlinedMerge));
        stay(starter, "osr", () -> outlinedLoop(new String("looping")));
        Base base = new Base();
        stay(starter, "deoptimized", () -> interpretedDrive(CALLS_FOR_C2,
                left -> outlinedSpeculation(base, left, BIG + left)));
        // The compiled outlinedSpeculation() assumes that nothing overrides Base.value().
        Class.forName("testapps.ExhibitLocals$Derived");
        stay(starter, "trapped", () -> interpretedDrive(CALLS_FOR_C2,
                left -> outlinedTrap(left, new String("lost"), new String("kept"))));
    }

    private static void stay(App.Starter starter, String name, App.Body body) {
        int before = STAYING.get();
        Thread thread = starter.start("locals-" + name, body);
        App.await(() -> STAYING.get() > before && thread.getState() == Thread.State.WAITING);
    }

    static void interpretedDrive(int calls, IntConsumer step) {
        for (int left = calls; left >= 0; left--) {
            step.accept(left);
        }
    }

    static int interpretedStay(int left) {
        if (left == 0) {
            STAYING.incrementAndGet();
            App.parkForever();
        }
        return left;
    }

    private void interpretedKinds(boolean z, byte b, char c, short s, int i, long j, float f,
            double d, String text, int[][] rows) {
        Object nothing = null;
        Class<?> type = Point.class;
        Point point = new Point(3, 4);
        int unused = 0;
        interpretedStay(0);
        sink = nothing;
    }

    /** Its slots have had other types, and one holds a reference on only one of two paths. */
    private static void interpretedScopes(int choice) {
        {
            String early = "early";
            long wide = BIG;
            sink = early + wide;
        }
        int reused = -958;
        switch (choice) {
            case 1: case 2: case 3:
                reused += 1000; // a wide bytecode
                break;
            default:
                reused--;
        }
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException caught) {
            if (choice == 1) {
                Object stale = new Object();
                sink = stale;
            } else {
                float other = choice;
                total = (long) other;
            }
            interpretedStay(0);
        }
    }

    private void outlinedTier3(int left, long big, double half, String text) {
        int dead = left + 5;
        total = dead;
        long constant = -BIG;
        double ratio = 0.1;
        interpretedStay(left);
        total = left + big + (long) (half + ratio) + constant;
        sink = left < 0 ? this : text;
    }

    private void outlinedTier4(int left, long big, double half, float less, String text, int p,
            int q, int onStack) {
        int dead = left + 5;
        total = dead;
        int small = -12;
        long constant = -BIG;
        double ratio = 0.1;
        float third = 0.3f;
        String literal = "literal";
        Object nothing = null;
        Object loaded = text.getClass();
        total = inlinedCallee(left, big - 1, text) + left + big + small + constant + p + q + onStack
                + (long) (half + less + ratio + third);
        interpretedUse(this, text, literal, nothing, loaded);
    }

    private static long inlinedCallee(int left, long less, String text) {
        int doubled = 2 * left + 6;
        interpretedStay(left);
        sink = text;
        return less + doubled;
    }

    private static void interpretedUse(Object a, Object b, Object c, Object d, Object e) {}

    private static void outlinedEscape(int left, String text) {
        Labelled labelled = new Labelled();
        labelled.x = left + 1;
        labelled.y = BIG + left;
        labelled.flag = (byte) (left - 2);
        labelled.label = text;
        labelled.weight = left + 0.25;
        labelled.count = left + 3;
        long[] pair = {left + 10, BIG};
        interpretedStay(left);
        total = labelled.x + labelled.y + pair[0] + pair[1];
    }

    /** From JDK 23, neither of its two objects is made. */
    private static void outlinedMerge(int left) {
        Merged either = new Merged();
        either.value = left + 20;
        if ((left & 1) == 0) {
            either = new Merged();
            either.value = left + 30;
        }
        total = either.value;
        interpretedStay(left);
        total = either == null ? 1 : 0;
    }

    private static void outlinedLoop(String text) {
        long sum = 0;
        for (int left = OSR_TRIPS; left > -OSR_TRIPS; left--) {
            interpretedStay(left);
            sum += left;
        }
        sink = text + sum;
    }

    private static void outlinedSpeculation(Base base, int left, long big) {
        total = interpretedStay(left) + base.value() + big;
    }

    /** Its compiled code has never seen the branch, and leaves the frame to the interpreter. */
    private static void outlinedTrap(int left, String lost, String kept) {
        if (left == 0) {
            interpretedStay(left);
        }
        sink = kept;
    }

    static class Point {
        int x;
        long y;

        Point(int x, long y) {
            this.x = x;
            this.y = y;
        }
    }

    /** Its fields are declared in another order than they are laid out in. */
    static final class Labelled extends Point {
        byte flag;
        String label;
        double weight;
        int count;

        Labelled() {
            super(0, 0);
        }
    }

    static final class Merged {
        int value;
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
