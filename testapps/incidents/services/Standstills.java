package testapps;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Paths;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchService;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/** Small services that hang, in ways that the JVM's own search for deadlocks does not find. */
public final class Standstills {
    private static final ReentrantLock APPENDER = new ReentrantLock();
    private static final Semaphore IN_FLIGHT = new Semaphore(200);
    private static final CountDownLatch INITIALIZING = new CountDownLatch(1);
    private static boolean faulty;

    private Standstills() {}

    private static void log() throws InterruptedException {
        APPENDER.lock();
        try {
            Thread.sleep(1);
        } finally {
            APPENDER.unlock();
        }
    }

    private static void dispatch(Object subscription, boolean isOrdered)
            throws InterruptedException {
        if (isOrdered) {
            synchronized (subscription) {
                log();
            }
        } else {
            log();
        }
        IN_FLIGHT.release();
    }

    private static void publish(Executor dispatcher) throws InterruptedException {
        for (int event = 0; event < 6; event++) {
            boolean isOrdered = event > 0;
            IN_FLIGHT.acquire();
            dispatcher.execute(App.orExit(() -> dispatch(new Object(), isOrdered)));
        }
    }

    static class TypeName {
        static final TypeName OBJECT;

        static {
            INITIALIZING.countDown();
            // Holds the race open until the other thread has begun on the subclass.
            App.await(() -> !faulty || Chores.result != null);
            OBJECT = new ClassName();
        }
    }

    static final class ClassName extends TypeName {}

    private static void watchDirectory() throws IOException, InterruptedException {
        WatchService service = FileSystems.getDefault().newWatchService();
        Paths.get(".").register(service, StandardWatchEventKinds.ENTRY_DELETE);
        while (service.take().reset()) {
            Chores.result = "changed";
        }
    }

    private static void runTool() throws IOException, InterruptedException {
        Process tool = new ProcessBuilder("seq", "100000").start();
        if (faulty) {
            tool.waitFor();
        }
        try (InputStream output = tool.getInputStream()) {
            byte[] buffer = new byte[8192];
            while (output.read(buffer) >= 0) {
                Chores.result = buffer;
            }
        }
        tool.waitFor();
    }

    public static void main(String[] args) throws Exception {
        faulty = Chores.isFaulty(args);
        switch (args[0]) {
            case "events":
                Executor dispatcher = (Executor) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
                Chores.repeat("publisher", 1, 50, () -> publish(dispatcher));
                App.command("room", IN_FLIGHT::availablePermits);
                break;
            case "names":
                Chores.repeat("generator", 1, 20, TypeName::new);
                INITIALIZING.await();
                App.await(() -> faulty || Chores.DONE.get() > 0);
                Chores.repeat("request", 4, 20, () -> new ClassName());
                App.command("proceed", () -> Chores.result = "proceeding");
                break;
            case "watchers":
                Executor pool =
                        faulty ? ForkJoinPool.commonPool() : Executors.newCachedThreadPool();
                for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
                    pool.execute(App.orExit(Standstills::watchDirectory));
                }
                Chores.repeat(
                        "request", 8, 20, () -> CompletableFuture.supplyAsync(() -> 1).get());
                App.command("queued", ForkJoinPool.commonPool()::getQueuedSubmissionCount);
                break;
            default:
                Chores.repeat("build", 1, 100, Standstills::runTool);
        }
        Chores.serve();
    }
}
