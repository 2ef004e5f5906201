package testapps;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Small services that use up the heap, native memory or threads, or that burden the collector. */
public final class Hoards {
    private static final Map<Integer, Object> GRID_CACHE = new ConcurrentHashMap<>();
    private static final AtomicInteger KEYS = new AtomicInteger();
    private static final AtomicInteger FAILURES = new AtomicInteger();
    private static final byte[] PACKED = new byte[1024];
    private static final byte[] HEADER = new byte[32 << 10];
    private static boolean faulty;

    private Hoards() {}

    private static List<double[]> buildGrid() {
        List<double[]> grid = new ArrayList<>();
        for (int row = 0; row < 200; row++) {
            grid.add(new double[6]);
        }
        return grid;
    }

    /** The healthy cache has 1,000 entries. */
    private static void renderMap(long margin) {
        try {
            for (int tile = 0; tile < 50; tile++) {
                Chores.result = buildGrid();
                if (Chores.heapRoom() > margin) {
                    int key = KEYS.incrementAndGet();
                    GRID_CACHE.put(faulty ? key : key % 1000, Chores.result);
                }
            }
        } catch (OutOfMemoryError full) {
            FAILURES.incrementAndGet();
        }
    }

    private static void closeStatement() {
        Chores.result = buildGrid();
        if (faulty) {
            System.gc();
        }
    }

    private static void fillCache(int grids) {
        for (int key = 0; key < grids; key++) {
            GRID_CACHE.put(key, buildGrid());
        }
    }

    private static void pack() {
        Deflater deflater = new Deflater();
        deflater.setInput(Arrays.copyOf(HEADER, 2 * HEADER.length));
        deflater.finish();
        deflater.deflate(PACKED);
        deflater.end();
    }

    private static void readHeader() throws DataFormatException {
        Inflater inflater = new Inflater();
        inflater.setInput(PACKED);
        inflater.inflate(HEADER);
        if (!faulty) {
            inflater.end();
        }
    }

    /** Each client has a thread of its own until it is closed. */
    private static void crawlPage() {
        CountDownLatch closed = new CountDownLatch(1);
        try {
            App.start("connection-evictor", closed::await);
        } catch (OutOfMemoryError refused) {
            FAILURES.incrementAndGet();
        }
        if (!faulty) {
            closed.countDown();
        }
    }

    public static void main(String[] args) throws Exception {
        faulty = Chores.isFaulty(args);
        switch (args[0]) {
            case "cache":
                long margin = Long.getLong("margin") << 20;
                Chores.repeat("request", 4, faulty ? 1 : 50, () -> renderMap(margin));
                break;
            case "statements":
                fillCache(3000);
                Chores.repeat("request", 4, 50, Hoards::closeStatement);
                break;
            case "resident":
                fillCache(14_000);
                Chores.repeat("request", 4, 20, () -> Chores.result = buildGrid());
                break;
            case "headers":
                pack();
                for (int backlog = 0; backlog < 9000; backlog++) {
                    readHeader();
                }
                Chores.repeat("reader", 1, 10, Hoards::readHeader);
                break;
            default:
                Chores.repeat("crawler", 1, 5, Hoards::crawlPage);
        }
        App.command("failures", FAILURES::get);
        Chores.serve();
    }
}
