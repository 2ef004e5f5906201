package testapps;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.Deflater;

/** Each command leaves known chunks in malloc's arenas, or damages one. */
public final class Mallocs {
    private static final int MIB = 1 << 20;
    private static final int ROW = 3000;
    private static final List<Deflater> DEFLATERS = new ArrayList<>();

    private static native long function();

    private static native long vtable();

    private static native long constant();

    private static native long malloc(long size);

    private static native long memalign(long alignment, long size);

    private static native long realloc(long address, long size);

    private static native void free(long address);

    private static native long fill(long address, long size);

    private static native void store(long address, long value);

    private static native long map(long address, long size);

    private static native long sbrk(long size);

    private static native long discard(long address, long size);

    private static native void trim();

    private static native void pause(boolean forever);

    private static native void mallinfo(long[] figures);

    private static long[] allocate(int count, long size) {
        long[] blocks = new long[count];
        Arrays.setAll(blocks, i -> fill(malloc(size), size));
        return blocks;
    }

    /** 50,000 rows take several heaps, and each has a function's address in its second word. */
    private static Object plantRows() {
        for (long row : allocate(50_000, ROW)) {
            store(row + 8, function());
        }
        return "planted";
    }

    private static Object plantObjects() {
        for (long session : allocate(4_000, 1_000)) {
            store(session, vtable());
        }
        for (long tagged : allocate(4_000, 1_400)) {
            store(tagged + 16, constant());
        }
        return "planted";
    }

    /** A few of these go to the thread's cache, and the rest to a fastbin. */
    private static Object freeSmall() {
        for (long block : allocate(20_000, 100)) {
            free(block);
        }
        return "freed";
    }

    /** Each lies between mappings of our own, with which the kernel merges it. */
    private static Object plantMapped() {
        for (long alignment : new long[] {16, 32, 64, 4096, 2 * MIB}) {
            fill(map(0, 40 * MIB), MIB);
            long block = fill(memalign(alignment, 40 * MIB), MIB);
            if (alignment == 64) {
                realloc(block, 36 * MIB);
            }
        }
        fill(map(0, 40 * MIB), MIB);
        return "mapped";
    }

    /** Four threads each free 39 of every 40 blocks. */
    private static Object fragment() throws InterruptedException {
        CountDownLatch allocated = new CountDownLatch(4);
        CountDownLatch freed = new CountDownLatch(4);
        for (int i = 0; i < 4; i++) {
            App.start("fragmenter-" + i, () -> {
                long[] blocks = allocate(2_000, 20_000);
                allocated.countDown();
                allocated.await();
                for (int j = 0; j < blocks.length; j++) {
                    if (j % 40 != 39) {
                        free(blocks[j]);
                    }
                }
                freed.countDown();
                App.parkForever();
            });
        }
        freed.await();
        return "fragmented";
    }

    /** The middle one of five blocks that lie end to end. */
    private static long surrounded(int size) {
        long[] blocks = allocate(2_000, size);
        for (int i = blocks.length - 1;; i--) {
            if (blocks[i] - blocks[i - 4] == 4 * (size + 8)) {
                return blocks[i - 2];
            }
        }
    }

    private static long writeAfterFree(int size) {
        long block = surrounded(size);
        free(block);
        return fill(block, 16);
    }

    /** The damage is done in a thread that then never calls malloc again. */
    private static void damage(String command, LongSupplier action) {
        App.command(command, () -> {
            AtomicLong block = new AtomicLong();
            App.start(command, () -> {
                pause(false); // linking it calls malloc
                block.set(0);
                block.set(action.getAsLong());
                pause(true);
            });
            App.await(() -> block.get() != 0);
            return block.get();
        });
    }

    private static void churn(int seed) {
        Random random = new Random(seed);
        long[] blocks = new long[800];
        for (long round = 1;; round++) {
            int i = random.nextInt(blocks.length);
            int size = 1 + random.nextInt(8 << random.nextInt(16));
            if (round % 8 == 0) {
                blocks[i] = fill(realloc(blocks[i], size), size);
            } else {
                free(blocks[i]);
                blocks[i] = fill(round % 50 == 1 ? memalign(256, size) : malloc(size), size);
            }
            if (round % 20_000 == 0) {
                Arrays.stream(blocks).forEach(Mallocs::free);
                Arrays.fill(blocks, 0);
                trim();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("mallocs");
        long[] figures = new long[6];
        App.command("mallinfo", () -> {
            mallinfo(figures);
            return Arrays.toString(figures);
        });
        App.command("rows", Mallocs::plantRows);
        App.command("objects", Mallocs::plantObjects);
        App.command("deflaters", () -> DEFLATERS.addAll(
                Stream.generate(Deflater::new).limit(1_000).collect(Collectors.toList())));
        App.command("mmap", () -> fill(map(0, 150 * MIB), 150 * MIB));
        App.command("small", Mallocs::freeSmall);
        App.command("mapped", Mallocs::plantMapped);
        App.command("fragment", Mallocs::fragment);
        App.command("various", () -> {
            for (long size = 33_000; size < 65_000; size += 10) {
                allocate(1, size);
            }
            return "planted";
        });
        // To a reader, these pages are like ones that are swapped out.
        App.command("discard", () -> discard(allocate(4_000, ROW)[2_000] & -MIB, MIB));
        App.command("untouched", () -> malloc(512 * MIB));
        App.command("trim", () -> {
            trim();
            return "trimmed";
        });
        App.command("sbrk", () -> fill(sbrk(MIB), MIB));
        App.command("block-brk", () -> map(sbrk(0) + 8 * MIB & -MIB, MIB));
        damage("overflow", () -> fill(surrounded(5_000), 5_008));
        damage("write-after-free", () -> writeAfterFree(5_000));
        damage("write-after-small-free", () -> writeAfterFree(104));
        App.command("churn", () -> {
            for (int i = 0; i < 3; i++) {
                int seed = i;
                App.start("churner-" + i, () -> churn(seed));
            }
            return "churning";
        });
        // For measuring: a count of blocks, and their size.
        for (long i = args.length == 2 ? Long.parseLong(args[0]) : 0,
                size = i > 0 ? Long.parseLong(args[1]) : 0; i > 0; i--) {
            fill(malloc(size), size);
        }
        App.serve();
    }
}
