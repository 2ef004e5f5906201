package testapps;

import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Usage: Batch faulty|healthy. Each command starts a job, and "done" tells whether it ended. */
public final class Batch {
    private static final CountDownLatch BOTH = new CountDownLatch(2);
    private static final ExecutorService UPLOADS = Executors.newSingleThreadExecutor();
    private static boolean faulty;
    private static volatile boolean done;

    private static class Offset {
        static final Offset EMPTY = first();

        private static Offset first() {
            BOTH.countDown();
            if (!faulty) {
                return null;
            }
            App.await(() -> BOTH.getCount() == 0);
            LockSupport.parkNanos(200_000_000); // a thread that waits for a class shows no state
            return new EmptyOffset();
        }
    }

    private static final class EmptyOffset extends Offset {}

    private static final class Event implements Runnable {
        private final byte[] payload = new byte[2000];

        @Override
        public void run() {
            LockSupport.parkNanos(payload.length * 50_000L);
        }
    }

    private Batch() {}

    /** By reflection, because javac's warning about this class cannot be turned off. */
    private static Object unsafe(String method, Class<?> type, Object argument) throws Exception {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return instance.getType().getMethod(method, type).invoke(instance.get(null), argument);
    }

    private static void scanArchive() throws Exception {
        try (FileChannel file = FileChannel.open(Files.write(Path.of("lib"), new byte[1 << 22]))) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
            byte[] entry = new byte[4096];
            unsafe("invokeCleaner", ByteBuffer.class, mapped);
            mapped.position(1 << 21).get(entry);
        }
    }

    private static void freePage(Object address) throws Exception {
        unsafe("freeMemory", long.class, address);
    }

    private static void aggregate() throws Exception {
        Object page = unsafe("allocateMemory", long.class, 1000L);
        freePage(page);
        freePage(page);
    }

    private static void runCommand() throws Exception {
        Process child = new ProcessBuilder("seq", "100000").start();
        if (!faulty) {
            child.getInputStream().readAllBytes();
        }
        child.waitFor();
    }

    private static void compress() throws Exception {
        Thread other = App.start("decompress", () -> {
            App.await(() -> BOTH.getCount() == 1);
            BOTH.countDown();
            new EmptyOffset();
        });
        new Offset();
        other.join();
    }

    private static void track() {
        while (true) {
            UPLOADS.execute(new Event());
        }
    }

    private static void job(String name, App.Body body) {
        App.command(name, () -> App.start(name, () -> {
            body.run();
            done = true;
        }).getName());
    }

    public static void main(String[] args) throws Exception {
        faulty = args[0].equals("faulty");
        job("scan", Batch::scanArchive);
        job("aggregate", Batch::aggregate);
        job("command", Batch::runCommand);
        job("compress", Batch::compress);
        job("track", Batch::track);
        App.command("done", () -> done);
        App.serve();
    }
}
