package testapps;

import java.time.Instant;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.Supplier;

/** Values and keys at the edges of what eval reads, and maps that are forever growing. */
public final class Oddities {
    enum Mode { FAST { }, SLOW }

    static Map<String, String> nulls = new HashMap<>();
    static Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    static Map<Object, String> byText = new TreeMap<>(Comparator.comparing(Object::toString));
    static Map<Mode, String> modes = new EnumMap<>(Mode.class);
    static Map<Object, String> mixed = new HashMap<>();
    static Map<Integer, String> grown = new HashMap<>();
    static Map<Integer, String> roomy = new HashMap<>(1 << 18);
    static LongAdder count = new LongAdder();
    static DoubleAdder sum = new DoubleAdder();
    static Date date = new java.sql.Date(-86_400_000L);
    static Date time = new java.sql.Time(3_600_500L);
    static java.sql.Timestamp timestamp = new java.sql.Timestamp(-1_234_567L);
    static volatile Map<Integer, Integer> growing;
    private static final Integer LAST = 65535; // whose bin is the last to be moved
    private static volatile boolean grows;
    private static Thread grower;

    private Oddities() {}

    public static void main(String[] args) throws Exception {
        nulls.put("null", "the word");
        nulls.put(null, "the null");
        nulls.put("\0A1", "octal");
        headers.put("Content-Type", "json");
        headers.put("null", "the word");
        modes.put(Mode.FAST, "fast");
        modes.put(Mode.SLOW, "slow");
        for (int i = 0; i < 1000; i++) {
            byText.put(i, "" + i);
            mixed.put(i, "" + i);
            roomy.put(i, "" + i);
        }
        for (int i = 0; i < 769; i++) { // the last one makes it grow
            grown.put(i, "" + i);
        }
        byText.put("last", "a string");
        mixed.put(Mode.FAST, "a constant");
        timestamp.setNanos(123_456_789);
        App.command("describe", () -> contend() + " " + Instant.ofEpochMilli(date.getTime()) + " "
                + Instant.ofEpochMilli(time.getTime()) + " " + timestamp.toInstant());
        for (Supplier<Map<Integer, Integer>> kind : Arrays.<Supplier<Map<Integer, Integer>>>asList(
                HashMap::new, LinkedHashMap::new, Hashtable::new, WeakHashMap::new,
                IdentityHashMap::new)) {
            App.command("grow-" + kind.get().getClass().getSimpleName(), () -> grow(kind));
        }
        App.command("rest", () -> {
            grows = false;
            grower.join();
            return "done";
        });
        App.serve();
    }

    private static String grow(Supplier<Map<Integer, Integer>> kind) {
        Integer[] keys = new Integer[50_000];
        Arrays.setAll(keys, i -> i);
        growing = Collections.singletonMap(LAST, LAST);
        grows = true;
        grower = App.start("grower", () -> {
            while (grows) {
                Map<Integer, Integer> map = kind.get();
                map.put(LAST, LAST);
                growing = map;
                for (Integer key : keys) {
                    map.put(key, key);
                }
            }
        });
        return "started";
    }

    /** An adder gets cells only when threads collide on it. */
    private static String contend() throws InterruptedException {
        Thread[] threads = new Thread[4];
        long end = System.nanoTime() + 500_000_000L;
        Arrays.setAll(threads, i -> App.start("adder", () -> {
            while (System.nanoTime() < end) {
                for (int j = 0; j < 10_000; j++) {
                    count.add(3);
                    sum.add(0.25);
                }
            }
        }));
        for (Thread thread : threads) {
            thread.join();
        }
        return count + " " + sum;
    }
}
