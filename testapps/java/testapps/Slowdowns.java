package testapps;

import java.awt.EventQueue;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;

/** Slowdowns SCENE: threads that are hot, stuck or only busy. */
public final class Slowdowns {
    private static final ReentrantLock FAIR_LOCK = new ReentrantLock(true);
    private static final Object LOCK = new Object();
    private static final CountDownLatch RELEASE = new CountDownLatch(1);
    private static final BlockingQueue<Runnable> JOBS = new LinkedBlockingQueue<>();
    private static final int WAITERS = 8;
    static volatile long sink;
    static ServerSocket silentPeer;
    static ByteBuffer buffer;

    private Slowdowns() {}

    static void neverConverges() {
        for (long value = 1; value != 0; value = value * 3 | 1) {
            sink = value;
        }
    }

    static void validate() {
        Pattern.matches("(.*a){20}b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
    }

    private static void workAndRest() throws InterruptedException {
        while (true) {
            for (long end = System.nanoTime() + 500_000; System.nanoTime() < end; ) {
                sink++;
            }
            Thread.sleep(20);
        }
    }

    private static void passThroughLock() throws InterruptedException {
        while (true) {
            synchronized (LOCK) {
                Thread.sleep(4);
            }
            Thread.sleep(1);
        }
    }

    /** The lock is free for much of the time, while the next thread wakes. */
    private static void handLockOver() {
        while (true) {
            FAIR_LOCK.lock();
            sink++;
            FAIR_LOCK.unlock();
        }
    }

    /** One waiter keeps timing out, and so moves although none gets through. */
    private static void keepLockFromPoller() {
        FAIR_LOCK.lock();
        startMany("waiter", WAITERS, FAIR_LOCK::lock);
        App.start("poller", () -> {
            while (!FAIR_LOCK.tryLock(5, TimeUnit.MILLISECONDS)) {
                Thread.sleep(1);
            }
        });
    }

    private static void holdLockAgainstWaiters(App.Body whileHeld) throws InterruptedException {
        CountDownLatch isHeld = new CountDownLatch(1);
        App.start("holder", () -> {
            synchronized (LOCK) {
                isHeld.countDown();
                whileHeld.run();
            }
        });
        isHeld.await();
        for (int i = 0; i < WAITERS; i++) {
            App.startUntil(Thread.State.BLOCKED, "waiter-" + i, () -> {
                synchronized (LOCK) {
                    sink++;
                }
            });
        }
    }

    private static void runTool(String command) {
        App.startUntil(Thread.State.WAITING, "builder",
                () -> new ProcessBuilder("sh", "-c", command).start().waitFor());
    }

    private static void callSilentPeer(int callers) throws IOException {
        silentPeer = new ServerSocket(0, WAITERS, InetAddress.getLoopbackAddress());
        for (int i = 0; i < callers; i++) {
            Socket socket = new Socket(silentPeer.getInetAddress(), silentPeer.getLocalPort());
            App.start("caller-" + i, () -> socket.getInputStream().read());
        }
    }

    private static void blockEventThread() throws InterruptedException {
        CountDownLatch hasBegun = new CountDownLatch(1);
        EventQueue.invokeLater(App.orExit(() -> {
            hasBegun.countDown();
            RELEASE.await();
        }));
        hasBegun.await();
    }

    private static Runnable nextJob() throws InterruptedException {
        return JOBS.take();
    }

    private static void runOneJob() throws InterruptedException {
        nextJob().run();
    }

    private static void consume() throws InterruptedException {
        while (true) {
            runOneJob();
        }
    }

    private static void startPeriodicTasks() {
        ExecutorService pool = Executors.newCachedThreadPool();
        for (int i = 0; i < 5; i++) {
            pool.execute(App.orExit(() -> {
                while (!RELEASE.await(1, TimeUnit.MINUTES)) {
                    sink++;
                }
            }));
        }
    }

    private static void startAcceptors() throws IOException {
        ServerSocketChannel server = ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        startMany("acceptor", 5, () -> server.accept().close());
    }

    private static void startMany(String name, int count, App.Body body) {
        for (int i = 0; i < count; i++) {
            App.start(name + "-" + i, body);
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "loop": App.start("it's hot", Slowdowns::neverConverges); break;
            case "regex": startMany("validator", 3, Slowdowns::validate); break;
            case "hot-holder": holdLockAgainstWaiters(Slowdowns::neverConverges); break;
            case "stuck": holdLockAgainstWaiters(RELEASE::await); break;
            case "bottleneck": startMany("client", WAITERS, Slowdowns::passThroughLock); break;
            case "hand-over": startMany("client", 2 * WAITERS, Slowdowns::handLockOver); break;
            case "polled": keepLockFromPoller(); break;
            case "busy": startMany("worker", 4, Slowdowns::workAndRest); break;
            case "unread-child": runTool("seq 1000000; true"); break;
            case "quiet-child": runTool("read line"); break;
            case "silent-peer": callSilentPeer(WAITERS); break;
            case "subscriber": callSilentPeer(1); break;
            case "no-replies": startMany("caller", 5, () -> new CompletableFuture<>().get()); break;
            case "start-gate": startMany("runner", 5, RELEASE::await); break;
            case "consumers": startMany("consumer", 5, Slowdowns::consume); break;
            case "periodic": startPeriodicTasks(); break;
            case "acceptors": startAcceptors(); break;
            case "direct": buffer = ByteBuffer.allocateDirect(20 << 20); break;
            case "event-thread": blockEventThread(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
        App.command("release", () -> {
            RELEASE.countDown();
            return "released";
        });
        App.serve();
    }
}
