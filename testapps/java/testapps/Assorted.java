package testapps;

import java.lang.management.ManagementFactory;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Threads to be grouped, hidden, selected and compared. With -Xbatch, each "borrower" and "entrant"
 * arrives at the same line as the one before, through code that has been compiled further.
 */
public final class Assorted {
    private static final Semaphore PERMITS = new Semaphore(0);
    private static final Object MONITOR = new Object();
    private static volatile long counter;
    private static volatile boolean spins;

    private Assorted() {}

    private static void borrow(Semaphore permits) {
        synchronized (new Object()) { // which C2 eliminates
            permits.acquireUninterruptibly();
        }
    }

    private static void enter(Object monitor) {
        synchronized (monitor) {
            counter++;
        }
    }

    private static void serve(Semaphore permits, Object monitor) {
        borrow(permits);
        enter(monitor);
    }

    private static void startServing(Thread.State state, String name, Semaphore permits) {
        App.startUntil(state, name, () -> serve(permits, MONITOR));
    }

    private static void startAtEachStageOfCompilation() {
        Semaphore plenty = new Semaphore(Integer.MAX_VALUE);
        Object free = new Object();
        int[] warmUps = {0, 1_000, 100_000};
        for (int stage = 0; stage < warmUps.length; stage++) {
            for (int i = 0; i < warmUps[stage]; i++) {
                serve(plenty, free);
            }
            startServing(Thread.State.BLOCKED, "entrant-" + stage, plenty);
            startServing(Thread.State.WAITING, "borrower-" + stage, PERMITS);
        }
    }

    private static void waitAtOneOfTwoLines(boolean isFirst) {
        if (isFirst) {
            App.parkForever();
        } else {
            App.parkForever();
        }
    }

    private static void startOnOwnSemaphore(String name) {
        Semaphore own = new Semaphore(0);
        App.startUntil(Thread.State.WAITING, name, () -> own.acquire());
    }

    private static void spin() {
        while (true) {
            while (spins) {
                counter++;
            }
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        App.startUntil(Thread.State.WAITING, "owner", () -> {
            synchronized (MONITOR) {
                App.parkForever();
            }
        });
        startAtEachStageOfCompilation();
        for (String name : new String[] {"line1", "line[12]", "line2"}) {
            App.startUntil(Thread.State.WAITING, name,
                    () -> waitAtOneOfTwoLines(name.equals("line1")));
        }
        startOnOwnSemaphore("own-0");
        startOnOwnSemaphore("own-1");

        ReadWriteLock lock = new ReentrantReadWriteLock();
        App.startUntil(Thread.State.WAITING, "upgrader", () -> {
            lock.readLock().lock();
            lock.writeLock().lock();
        });

        ((ThreadPoolExecutor) Executors.newFixedThreadPool(4)).prestartAllCoreThreads();

        Thread spinner = App.startUntil(Thread.State.WAITING, "spinner", Assorted::spin);
        App.command("spin", () -> {
            spins = true;
            LockSupport.unpark(spinner);
            return "spinning";
        });
        App.command("rest", () -> {
            spins = false;
            App.await(() -> spinner.getState() == Thread.State.WAITING);
            return ManagementFactory.getThreadMXBean().getThreadCpuTime(spinner.getId());
        });
        App.serve();
    }
}
