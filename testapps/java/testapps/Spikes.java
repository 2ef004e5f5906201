package testapps;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** Troubles that come and go on command, among as many idle threads as the argument says. */
public final class Spikes {
    private static final int WAITERS = 5;
    private static final int MIB = 1 << 20;
    private static final List<byte[]> KEPT = new ArrayList<>();
    private static final List<Thread> TROUBLED = new ArrayList<>();
    private static final Semaphore ORDERS = new Semaphore(0);
    private static final Object CACHE = new Object();
    private static volatile boolean isTroubled;
    private static volatile Object sink;

    private Spikes() {}

    public static void main(String[] args) throws Exception {
        startIdle(Integer.parseInt(args[0]));
        ReentrantReadWriteLock readWrite = new ReentrantReadWriteLock();
        Deadlocks.Guard monitor = Deadlocks.monitor();
        Deadlocks.Guard lock = guard(new ReentrantLock());
        Deadlocks.Guard stamped = guard(new StampedLock().asWriteLock());
        App.command("hold-monitor", () -> hold(App::start, monitor, monitor));
        App.command("hold-lock", () -> hold(App::start, lock, lock));
        App.command("hold-stamped", () -> hold(App::start, stamped, stamped));
        App.command("hold-read", () ->
                hold(App::start, guard(readWrite.readLock()), guard(readWrite.writeLock())));
        App.command("hold-virtual", () -> hold(Spikes::startVirtual, lock, lock));
        App.command("spike", Spikes::spike);
        App.command("burn", () -> repeat(() -> sink = null));
        App.command("collect", () -> repeat(System::gc));
        App.command("litter", () -> repeat(Spikes::litter));
        App.command("turn-over", () ->
                repeat(() -> App.start("brief", () -> Thread.sleep(5)).join()));
        App.command("crowd", () -> startIdle(100));
        App.command("fill", Spikes::fill);
        App.command("calm", Spikes::calm);
        offerDeadlocks();
        for (int i = 0; i < WAITERS; i++) {
            App.start("request-" + i, Spikes::handleRequests);
        }
        App.serve();
    }

    private static String startIdle(int count) {
        CountDownLatch never = new CountDownLatch(1);
        App.Body[] ways = {() -> new LinkedBlockingQueue<>().take(), never::await,
                           () -> new Semaphore(0).acquire(), () -> Thread.sleep(Long.MAX_VALUE)};
        for (int i = 0; i < count; i++) {
            App.start("idle-" + i, ways[i % ways.length]);
        }
        return "started";
    }

    private static Deadlocks.Guard guard(Lock lock) {
        return body -> {
            lock.lock();
            body.run();
            lock.unlock();
        };
    }

    private static Thread startVirtual(String name, App.Body body) {
        try {
            Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, App.orExit(body));
            thread.setName(name);
            return thread;
        } catch (ReflectiveOperationException tooOld) {
            throw new AssertionError(tooOld);
        }
    }

    private static String hold(App.Starter starter, Deadlocks.Guard holder, Deadlocks.Guard waiter)
            throws InterruptedException {
        CountDownLatch isHeld = new CountDownLatch(1);
        isTroubled = true;
        TROUBLED.add(App.start("holder", () -> holder.with(() -> {
            isHeld.countDown();
            refresh();
        })));
        isHeld.await();
        for (int i = 0; i < WAITERS; i++) {
            Thread thread = starter.start("waiter-" + i, () -> waiter.with(() -> {}));
            App.await(() -> thread.getState() != Thread.State.RUNNABLE);
            TROUBLED.add(thread);
        }
        return "held";
    }

    private static void refresh() throws InterruptedException {
        while (isTroubled) {
            Thread.sleep(10);
        }
    }

    /** Every request waits for 200 ms. */
    private static String spike() throws InterruptedException {
        synchronized (CACHE) {
            ORDERS.release(WAITERS);
            Thread.sleep(200);
        }
        return "over";
    }

    private static void handleRequests() throws InterruptedException {
        while (true) {
            ORDERS.acquire();
            synchronized (CACHE) {
                sink = null;
            }
        }
    }

    private static void litter() throws InterruptedException {
        for (int i = 0; i < 256; i++) {
            sink = new byte[4096];
        }
        Thread.sleep(2);
    }

    private static String repeat(App.Body step) {
        isTroubled = true;
        TROUBLED.add(App.start("trouble", () -> {
            while (isTroubled) {
                step.run();
            }
        }));
        return "started";
    }

    private static String fill() {
        for (int i = 0; i < 64 * 16; i++) {
            KEPT.add(new byte[MIB / 16]);
        }
        System.gc();
        return "filled";
    }

    private static String calm() throws InterruptedException {
        isTroubled = false;
        for (Thread thread : TROUBLED) {
            thread.join();
        }
        TROUBLED.clear();
        return "calm";
    }

    private static void offerDeadlocks() {
        App.command("deadlock-monitors", () ->
                cycle(App::start, Deadlocks.monitor(), Deadlocks.monitor()));
        App.command("deadlock-locks", () -> cycle(App::start, Deadlocks.lock(), Deadlocks.lock()));
        App.command("deadlock-virtual", () ->
                cycle(Spikes::startVirtual, Deadlocks.lock(), Deadlocks.lock()));
        App.command("deadlock-future", () -> {
            ExecutorService pool = Executors.newSingleThreadExecutor();
            return pool.submit(() -> pool.submit(() -> 1).get());
        });
        App.command("deadlock-joins", () -> App.start("parent", () -> {
            Thread parent = Thread.currentThread();
            App.start("child", parent::join).join();
        }));
        App.command("deadlock-class", () -> App.start("initializer", Eager::use));
        // It is no deadlock, but only a stop can tell.
        App.command("await-future", () -> App.start("patient",
                () -> new CompletableFuture<>().get()));
    }

    private static String cycle(App.Starter starter, Deadlocks.Guard a, Deadlocks.Guard b) {
        CountDownLatch bothHold = new CountDownLatch(2);
        for (Deadlocks.Guard first : new Deadlocks.Guard[] {a, b}) {
            starter.start(first == a ? "left" : "right", () -> first.with(() -> {
                bothHold.countDown();
                bothHold.await();
                (first == a ? b : a).with(() -> {});
            }));
        }
        return "started";
    }

    private static final class Eager {
        static {
            App.orExit(Spikes::useEagerElsewhere).run();
        }

        static void use() {}
    }

    private static void useEagerElsewhere() throws InterruptedException {
        App.start("helper", () -> Eager.use()).join();
    }
}
