package testapps;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;

/** Usage: RareWaits SCENE. Waits that are easily missed, miscounted or taken for others. */
public final class RareWaits {
    private static final Semaphore PERMITS = new Semaphore(1);

    private RareWaits() {}

    private static final class Table {
        static final int SUM = IntStream.range(0, 64).parallel().map(Table::slowly).sum();

        private static int slowly(int number) {
            App.await(() -> Thread.getAllStackTraces().keySet().stream()
                    .anyMatch(thread -> thread.getName().contains("commonPool")));
            App.orExit(() -> Thread.sleep(10)).run();
            return number;
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "hung":
                writerReturnsFromCondition("signalled", true);
                writerReturnsFromCondition("interrupted", false);
                nestedMonitors();
                staticSemaphore();
                App.start("initialiser", () -> Integer.valueOf(Table.SUM));
                break;
            case "interrupts":
                for (int i = 0; i < 3; i++) {
                    App.start("canceller-" + i, RareWaits::cancelAndJoin);
                }
                break;
            case "long-queue":
                longQueue();
                break;
            default:
                crowdOfReaders();
        }
        App.serve();
    }

    private static void writerReturnsFromCondition(String name, boolean signals) {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Condition changed = lock.writeLock().newCondition();
        ReentrantLock outer = new ReentrantLock();
        Thread writer = App.startUntil(Thread.State.WAITING, name + "-writer", () -> {
            outer.lock();
            lock.writeLock().lock();
            changed.await();
        });
        App.start(name + "-reader", () -> {
            lock.writeLock().lock();
            if (signals) {
                changed.signal();
            } else {
                writer.interrupt();
            }
            lock.readLock().lock();
            lock.writeLock().unlock();
            outer.lock();
        });
    }

    private static void nestedMonitors() {
        Object outer = new Object();
        Object inner = new Object();
        App.startUntil(Thread.State.WAITING, "nested", () -> {
            synchronized (outer) {
                synchronized (inner) {
                    inner.wait();
                }
            }
        });
        App.startUntil(Thread.State.BLOCKED, "notifier", () -> {
            synchronized (outer) {
                synchronized (inner) {
                    inner.notify();
                }
            }
        });
    }

    private static void staticSemaphore() {
        App.startUntil(Thread.State.WAITING, "keeper", () -> {
            PERMITS.acquire();
            App.parkForever();
        });
        App.startUntil(Thread.State.WAITING, "unrelated", () -> App.parkForever());
        for (int i = 0; i < 3; i++) {
            App.startUntil(Thread.State.WAITING, "applicant-" + i, () -> PERMITS.acquire());
        }
    }

    /** Until the interrupted thread runs, each of the two seems to wait for the other. */
    private static void cancelAndJoin() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        while (true) {
            Thread task = App.start("task", () -> {
                try {
                    lock.lockInterruptibly();
                } catch (InterruptedException expected) {
                    return;
                }
            });
            while (task.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
            task.interrupt();
            task.join();
        }
    }

    /** The worker waits for the first of many tasks, and "latecomer" for the last. */
    private static void longQueue() throws InterruptedException {
        ExecutorService pool = Executors.newFixedThreadPool(1, task -> new Thread(task, "worker"));
        CountDownLatch submitted = new CountDownLatch(1);
        pool.submit(() -> {
            Future<?> first = pool.submit(() -> { });
            submitted.countDown();
            return first.get();
        });
        submitted.await();
        for (int i = 0; i < 100_000; i++) {
            pool.submit(() -> { });
        }
        App.startUntil(Thread.State.WAITING, "latecomer", () -> pool.submit(() -> { }).get());
    }

    private static void crowdOfReaders() {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        App.startUntil(Thread.State.WAITING, "upgrader", () -> {
            lock.readLock().lock();
            lock.writeLock().lock();
        });
        for (int i = 0; i < 5000; i++) {
            Virtuals.start("reader", () -> lock.readLock().lock());
        }
        App.await(() -> lock.getQueueLength() == 5001);
    }
}
