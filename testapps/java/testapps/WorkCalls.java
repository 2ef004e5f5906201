package testapps;

/** Megamorphic calls, and calls to and from interpreted code with arguments on the stack. */
final class WorkCalls implements App.Body {
    private final Animal[] animals = Animal.oneOfEach();

    @Override
    public void run() {
        long total = 0;
        for (int i = 0; i < 300; i++) {
            total += dispatch(animals[i % 3], animals[(i + 1) % 3]) + outOfLine(i);
            if (i % 4 == 0) {
                total += interpreted(i, 1, 2, 3, 4, 5, 6, 7, 8, 9.0);
            }
        }
        Workloads.sink = total;
    }

    private static int dispatch(Animal animal, Legged legged) {
        return animal.weight() + legged.legs();
    }

    private static int outOfLine(int value) {
        return value * 3;
    }

    private long interpreted(int a, long b, long c, long d, long e, long f, long g, long h, long i,
            double j) {
        return outOfLineWithMany(a, b, c, d, e, f, g, h, i, j) + interpretedWithLock(a);
    }

    private synchronized int interpretedWithLock(int value) {
        return animals[value % 3].legs();
    }

    private static long outOfLineWithMany(int a, long b, long c, long d, long e, long f, long g,
            long h, long i, double j) {
        return a + b + c + d + e + f + g + h + i + (long) j;
    }
}
