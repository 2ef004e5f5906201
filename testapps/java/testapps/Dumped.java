package testapps;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;

/**
 * A heap to dump. Its classes have sizes that depend on every rule of a JVM's layout. A static list
 * and a local of a thread hold most of it.
 */
public final class Dumped {
    static class OneByte {
        byte first;
    }

    static class ThenByte extends OneByte {
        byte second;
    }

    static class ThenLong extends ThenByte {
        long wide;
    }

    static final class ThenMixed extends ThenLong {
        short narrow;
        Object reference = new OneByte();
    }

    static final class LongAndReference {
        long wide;
        Object reference;
    }

    static final class Empty {}

    static final class Arrays {
        final Object[] all = {new boolean[1], new byte[4], new byte[5], new char[3], new short[2], new int[1],
            new float[2], new long[1], new double[0], new Empty[1], new Empty[2][3], "text".toCharArray()};
    }

    static class Named extends Thread {
        int number;
    }

    static final class Worker extends Named {
        long count;
        final byte[] own = new byte[100];
    }

    static final class Loader extends ClassLoader {
        int count;
    }

    static final class BareLoader extends ClassLoader {}

    static final class Order {
        final byte[] lines = new byte[1000];
    }

    static final class Local {
        final long[] values;

        Local(int length) {
            values = new long[length];
        }
    }

    static final class Cached {
        final byte[] bytes = new byte[100_000];
    }

    static final List<Order> ORDERS = new ArrayList<>();
    static final List<Object> SHAPES = new ArrayList<>();
    static final SoftReference<Cached> CACHE = new SoftReference<>(new Cached());

    private Dumped() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) {
            ORDERS.add(new Order());
        }
        for (int i = 0; i < 20; i++) {
            SHAPES.add(new Object[] {new OneByte(), new ThenByte(), new ThenLong(), new ThenMixed(),
                new LongAndReference(), new Empty(), new Arrays(), new Named(), new Worker(), new Loader(),
                new BareLoader(), new Empty()});
        }
        App.startUntil(Thread.State.WAITING, "keeper \u03a9", () -> hold(new Local(250_000)));
        App.command("virtual", () -> {
            Runnable body = () -> hold(new Local(500_000));
            Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            thread.setName("light");
            App.await(() -> thread.getState() == Thread.State.WAITING);
            return "parked";
        });
        App.command("exhaust", () -> {
            try {
                while (ORDERS.add(new Order())) {
                    SHAPES.set(0, new byte[ORDERS.size() < 20_000 ? 0 : 100_000_000]);
                }
            } catch (OutOfMemoryError expected) {
                return ORDERS.size();
            }
            return 0;
        });
        App.serve();
    }

    private static void hold(Local local) {
        App.parkForever();
        SHAPES.add(local);
    }
}
