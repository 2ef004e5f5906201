package testapps;

import java.math.BigInteger;
import java.util.Timer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import org.apache.standin.Connection;
import org.apache.standin.Pipeline;

/** The shapes of a server's stacks, for the text of a profile. The argument chooses one. */
public final class Service {
    private static final int POOL_SIZE = 8;
    private static final Object LEDGER = new Object();
    private static volatile Object sink;

    private Service() {}

    /** It lies under a framework, and all its time goes on a library and the JDK. */
    private static void checkOut() {
        while (true) {
            sink = Connection.sign(BigInteger.valueOf(System.nanoTime()));
        }
    }

    private static void loadCart() {
        Connection.awaitReply();
    }

    private static void postEntry() {
        synchronized (LEDGER) {
            App.parkForever();
        }
    }

    /** Two pool threads wait for a reply and one for a lock. All the other pools have no work. */
    private static void startWaiting() throws InterruptedException {
        ExecutorService pool = Executors.newFixedThreadPool(POOL_SIZE);
        CountDownLatch started = new CountDownLatch(POOL_SIZE);
        for (int i = 0; i < POOL_SIZE; i++) {
            pool.execute(started::countDown);
        }
        started.await();
        for (int i = 0; i < 2; i++) {
            pool.execute(() -> Pipeline.serve(Service::loadCart));
        }
        App.await(() -> Connection.waiting() == 2);
        App.startUntil(Thread.State.WAITING, "holder", Service::postEntry);
        App.startUntil(Thread.State.BLOCKED, "poster", Service::postEntry);
        ForkJoinPool.commonPool().execute(() -> { });
        Executors.newScheduledThreadPool(1).schedule(() -> { }, 1, TimeUnit.DAYS);
        sink = new Timer("timer");
    }

    private static void repeat(String name, App.Body body) {
        App.start(name, () -> {
            while (true) {
                body.run();
            }
        });
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "busy":
                App.start("handler", () -> Pipeline.serve(Service::checkOut));
                break;
            case "waiting":
                startWaiting();
                break;
            case "collecting":
                repeat("collector", System::gc);
                break;
            case "megamorphic":
                repeat("array_[i", new WorkCalls());
                break;
            case "namesakes":
                App.startUntil(Thread.State.WAITING, "GC Thread#99", App::parkForever);
                App.startUntil(Thread.State.WAITING, "C2 CompilerThread9", App::parkForever);
                break;
            default:
                throw new IllegalArgumentException(args[0]);
        }
        App.serve();
    }
}
