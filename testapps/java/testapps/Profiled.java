package testapps;

import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Calls {@code measured} 60 times with a known mix of arguments, and holds the monitors of two
 * primitive types. With the argument "hot", it first makes much of the JDK hot, and deoptimises it.
 */
public final class Profiled {
    private Profiled() {}

    static Object measured(Object value, int number) {
        int sum = value.hashCode();
        if (number % 3 == 0) {
            sum++;
        }
        switch (number % 4) {
            case 0:
                sum += 2;
                break;
            case 1:
                sum += 3;
                break;
            case 2:
                sum += 5;
                break;
            default:
                break;
        }
        return same(sum == 0 ? "zero" : "other");
    }

    static Object same(Object value) {
        return value;
    }

    private static void heat() {
        Object[] values = {1, "text", 2.5, new int[0], new String[0][], null};
        for (int kinds = 1; kinds <= values.length; kinds++) {
            int limit = kinds;
            TreeMap<String, Integer> seen = new TreeMap<>();
            IntStream.range(0, 12_000)
                    .mapToObj(i -> String.format("%s %d", values[i % limit], i % (50 * limit)))
                    .forEach(text -> seen.merge(text, 1, Integer::sum));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            heat();
        }
        Object array = new String[0][];
        for (int i = 0; i < 60; i++) {
            measured(i < 45 ? "text" : array, i);
        }
        App.startUntil(Thread.State.WAITING, "primitives", () -> {
            synchronized (int.class) {
                synchronized (void.class) {
                    App.parkForever();
                }
            }
        });
        App.serve();
    }
}
