package testapps;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** Each command makes a known amount resident in one part of the process. */
public final class Footprint {
    private static final int MIB = 1 << 20;
    private static final List<Object> KEPT = new ArrayList<>();

    private Footprint() {}

    /** Maps three times as much: a third is written, a third only read, and a third left alone. */
    private static native void mapAnonymous(long bytes);

    private static native void touchStack(int bytes);

    /** They never attach to the JVM. */
    private static native void startNativeThreads(int count, int stackBytes);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("testapps");
        plant("heap", () -> fillHeap(48));
        plant("heap-gigabyte", () -> fillHeap(1024));
        plant("classes", () -> MultitudeClasses.inOneLoader(4000));
        plant("workers", () -> startWorkers(20, 512 * 1024));
        plant("crowd", () -> startWorkers(1000, 0));
        plant("ended", Footprint::runAndEnd);
        plant("file", () -> mapFile(new File("planted file.bin"), 12));
        plant("shared", () -> mapFile(File.createTempFile("jhsdb-c-", "", new File("/dev/shm")), 8));
        App.command("anonymous", () -> {
            mapAnonymous(40L * MIB);
            return "planted";
        });
        App.command("native-threads", () -> {
            startNativeThreads(4, MIB);
            return "planted";
        });
        App.command("meters", () -> {
            PauseMeters.startFirst();
            PauseMeters.startLast();
            return "started";
        });
        App.serve();
    }

    private static void plant(String name, Callable<Object> make) {
        App.command(name, () -> {
            KEPT.add(make.call());
            return "planted";
        });
    }

    private static Object fillHeap(int megabytes) {
        byte[][] blocks = new byte[megabytes * 64][MIB / 64];
        for (byte[] block : blocks) {
            Arrays.fill(block, (byte) 1);
        }
        return blocks;
    }

    private static Object startWorkers(int count, int stackBytes) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Runnable work = () -> {
                touchStack(stackBytes);
                started.countDown();
                App.parkForever();
            };
            new Thread(null, work, "pool-" + i % 3 + "-worker-" + i, 2L * MIB).start();
        }
        started.await();
        return started;
    }

    /** All five live at once, so that none takes over another's stack. */
    private static Object runAndEnd() throws InterruptedException {
        CountDownLatch end = new CountDownLatch(1);
        for (int i = 0; i < 5; i++) {
            App.start("brief", end::await);
        }
        end.countDown();
        return end;
    }

    /** The file is deleted once it is mapped. */
    private static Object mapFile(File file, int megabytes) throws IOException {
        try (FileOutputStream out = new FileOutputStream(file)) {
            for (int i = 0; i < megabytes * 256; i++) {
                out.write(new byte[4096]);
            }
        }
        try (RandomAccessFile open = new RandomAccessFile(file, "r")) {
            MappedByteBuffer buffer =
                    open.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, open.length());
            return buffer.load();
        } finally {
            file.delete();
        }
    }
}
