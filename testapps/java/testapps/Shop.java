package testapps;

import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** An application's state, for eval. It takes the numbers of carts and of extra classes. */
public final class Shop {
    enum State { OPEN, DRAINING }

    static final class Cart {
        final String owner;
        final List<String> items = new ArrayList<>();
        Cart next;

        Cart(String owner) {
            this.owner = owner;
        }

        void checkOut(List<Integer> amounts, State wanted) {
            App.parkForever();
        }
    }

    static final class Untouched {
        static final int CONSTANT = 7;
        static int computed = Integer.parseInt("8");
    }

    static final class Starting {
        static int early = 1;

        static {
            App.parkForever();
        }
    }

    /** Two loaders each have one. */
    public static final class Plugin {
        public static String name;
    }

    static State state = State.DRAINING;
    static Map<String, Cart> carts = new ConcurrentHashMap<>();
    static Map<Long, String> owners = new TreeMap<>();
    static Queue<BigDecimal> orders = new LinkedBlockingQueue<>();
    static Duration timeout = Duration.ofSeconds(90);
    static AtomicReference<Cart> newest = new AtomicReference<>();
    static LongAdder visits = new LongAdder();
    static Date opened = new Date(1234567890123L);
    static int[][] shelves = {{1, 2, 3}, {}};
    static List<Object> itself = new ArrayList<>();
    static Map<Cart, String> coupons = new HashMap<>();
    static Object record;
    private static final List<Object> KEPT = new ArrayList<>();
    private static volatile Object garbage;

    private Shop() {}

    public static void main(String[] args) throws Exception {
        PauseMeters.startFirst();
        for (long i = 0; i < Long.parseLong(args[0]); i++) {
            carts.put("c-" + i, new Cart("owner " + i));
            owners.put(i, carts.get("c-" + i).owner);
        }
        Cart odd = new Cart("Ada");
        odd.items.add("tea");
        odd.next = odd;
        carts.put("a > \"b\" ]# c", odd);
        newest.set(odd);
        coupons.put(odd, "free");
        garbage = new Cart("nobody");
        garbage = null;
        orders.add(new BigDecimal("19.90"));
        itself.add(itself);
        KEPT.add(Untouched.class);
        load("first");
        load("second");
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            KEPT.add(Class.forName("testapps.App", false, newLoader()));
        }
        if (args.length > 2) {
            record = Class.forName(args[2]).getField("SAMPLE").get(null);
        }
        App.startUntil(Thread.State.WAITING, "cashier",
                () -> odd.checkOut(Arrays.asList(3, 4), State.OPEN));
        App.startUntil(Thread.State.WAITING, "starter", Starting::new);
        App.command("visit", Shop::visit);
        App.command("churn", () -> App.start("churner", Shop::churn).getName());
        PauseMeters.startLast();
        App.serve();
    }

    private static ClassLoader newLoader() {
        URL classes = Shop.class.getProtectionDomain().getCodeSource().getLocation();
        return new URLClassLoader(new URL[] {classes}, null);
    }

    private static void load(String name) throws Exception {
        Class<?> plugin = Class.forName("testapps.Shop$Plugin", true, newLoader());
        plugin.getField("name").set(null, name);
        KEPT.add(plugin);
    }

    /** Threads that collide make the adder spread over cells. */
    private static long visit() {
        java.util.stream.IntStream.range(0, 2_000_000).parallel().forEach(i -> visits.increment());
        return visits.sum();
    }

    /** It replaces carts with equal ones, so that each collection has something to move. */
    private static void churn() {
        for (int count = 0;; count++) {
            int number = count % (carts.size() - 1);
            carts.put("c-" + number, new Cart("owner " + number));
            garbage = new byte[2000];
            if (count % 5000 == 0) {
                System.gc();
            }
        }
    }
}
