package testapps;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Usage: Throng parked|semaphore|rwlock|sockets THREADS DEPTH. Many deep threads that all wait in
 * one way, between two {@link PauseMeters}.
 */
public final class Throng {
    private static final Semaphore PERMITS = new Semaphore(0);
    private static final ReadWriteLock LOCK = new ReentrantReadWriteLock();
    private static final AtomicInteger ARRIVED = new AtomicInteger();

    private Throng() {}

    private static void descend(int depth, App.Body bottom) throws Throwable {
        if (depth > 1) {
            descend(depth - 1, bottom);
        } else {
            ARRIVED.incrementAndGet();
            bottom.run();
        }
    }

    private static App.Body waitOf(String scene, int index, ServerSocket server) throws Exception {
        switch (scene) {
            case "parked":
                return App::parkForever;
            case "semaphore":
                return PERMITS::acquire;
            case "rwlock":
                return LOCK.readLock()::lock;
            case "sockets":
                Socket end = index % 2 == 1 ? server.accept()
                        : new Socket(server.getInetAddress(), server.getLocalPort());
                return end.getInputStream()::read;
            default:
                throw new IllegalArgumentException(scene);
        }
    }

    public static void main(String[] args) throws Exception {
        String scene = args[0];
        Thread[] threads = new Thread[Integer.parseInt(args[1])];
        int depth = Integer.parseInt(args[2]);
        PauseMeters.startFirst();
        if (scene.equals("rwlock")) {
            App.startUntil(Thread.State.WAITING, "upgrader", () -> {
                LOCK.readLock().lock();
                LOCK.writeLock().lock();
            });
        }
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < threads.length; i++) {
                App.Body bottom = waitOf(scene, i, server);
                threads[i] = App.start("worker-" + i, () -> descend(depth, bottom));
            }
        }
        App.await(() -> ARRIVED.get() == threads.length);
        for (Thread thread : threads) {
            App.await(() -> scene.equals("sockets") || thread.getState() == Thread.State.WAITING);
        }
        PauseMeters.startLast();
        App.serve();
    }
}
