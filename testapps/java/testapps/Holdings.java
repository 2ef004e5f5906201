package testapps;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** Holdings SHAPE COUNT: a heap whose bulk is that many objects, held in one way. */
public final class Holdings {
    static Object held;
    static Object alsoHeld;

    private Holdings() {}

    /** Its two sides share a chain, which only it therefore retains. */
    static final class Top {
        final Left left = new Left();
        final Right right = new Right();
    }

    static final class Left {
        Own[] own;
        Link shared;
    }

    static final class Right {
        Link shared;
    }

    static final class Own {
        Top top;
    }

    static final class Link {
        Link next;
        long a, b, c, d, e, f, g, h;
    }

    static final class Cart {
        final byte[] content = new byte[200];
    }

    static final class Vertex {
        final Vertex[] edges = new Vertex[8];
    }

    static final class Checkout implements Runnable {
        final Cart cart = new Cart();

        @Override
        public void run() {
            App.parkForever();
        }
    }

    static final class Service {
        final ExecutorService pool = Executors.newFixedThreadPool(1, task -> {
            Thread thread = new Thread(task, "checkout");
            thread.setDaemon(true);
            return thread;
        });
    }

    private static Service backlog(int count) {
        Service service = new Service();
        for (int i = 0; i <= count; i++) {
            service.pool.submit(new Checkout());
        }
        App.await(() -> ((ThreadPoolExecutor) service.pool).getQueue().size() == count);
        return service;
    }

    private static List<Object> softCache(int count) {
        List<Object> cache = new ArrayList<>();
        for (Cart cart : carts(count)) {
            cache.add(new SoftReference<>(cart));
        }
        return cache;
    }

    private static Link chain(int length) {
        Link first = null;
        for (int i = 0; i < length; i++) {
            Link link = new Link();
            link.next = first;
            first = link;
        }
        return first;
    }

    private static Top diamond(int count) {
        Top top = new Top();
        top.left.shared = top.right.shared = chain(count);
        top.left.own = new Own[count];
        for (int i = 0; i < count; i++) {
            top.left.own[i] = new Own();
            top.left.own[i].top = top;
        }
        return top;
    }

    private static List<Cart> carts(int count) {
        List<Cart> carts = new ArrayList<>(count);
        while (carts.size() < count) {
            carts.add(new Cart());
        }
        return carts;
    }

    private static Map<Integer, Cart> map(int count) {
        Map<Integer, Cart> map = new HashMap<>();
        for (int i = 0; i < count; i++) {
            map.put(i, new Cart());
        }
        return map;
    }

    private static Vertex denseGraph(int count) {
        Vertex[] all = new Vertex[count];
        for (int i = 0; i < count; i++) {
            all[i] = new Vertex();
        }
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            for (int edge = 0; edge < all[i].edges.length; edge++) {
                all[i].edges[edge] = all[edge == 0 ? (i + 1) % count : random.nextInt(count)];
            }
        }
        return all[0];
    }

    /** Four arrays of that many elements, which all lead to one object. */
    private static Object[][] hugeArrays(int length) {
        Object[][] arrays = new Object[4][length];
        for (Object[] array : arrays) {
            Arrays.fill(array, Holdings.class);
        }
        return arrays;
    }

    private static void importCarts(int count) {
        List<Cart> batch = carts(count);
        App.parkForever();
        held = batch;
    }

    private static void build(String shape, int count) {
        switch (shape) {
            case "diamond": held = diamond(count); break;
            case "map": held = map(count); break;
            case "list": held = chain(count); break;
            case "dense": held = denseGraph(count); break;
            case "arrays": held = hugeArrays(count); break;
            case "soft": held = new SoftReference<>(carts(count)); break;
            case "garbage": carts(count); break;
            case "local":
                App.startUntil(Thread.State.WAITING, "importer", () -> importCarts(count));
                break;
            case "executor": held = backlog(count); break;
            case "soft-cache": held = softCache(count); break;
            case "builder": held = new StringBuilder(count * 200); break;
            case "locals":
                for (int i = 0; i < 20; i++) {
                    App.startUntil(Thread.State.WAITING, "importer", () -> importCarts(count / 20));
                }
                break;
            case "twice":
                held = carts(count);
                alsoHeld = ((List<?>) held).toArray();
                break;
            default: throw new IllegalArgumentException(shape);
        }
    }

    public static void main(String[] args) throws Exception {
        build(args[0], Integer.parseInt(args[1]));
        App.command("fill", () -> {
            List<Cart> carts = new ArrayList<>();
            held = carts;
            while (true) {
                carts.add(new Cart());
            }
        });
        App.serve();
    }
}
