package testapps;

import java.lang.reflect.Field;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** Usage: Waits hung|healthy|damaged|crowd platform|virtual. Waits on the JDK's synchronisers. */
public final class Waits {
    private static App.Starter starter;

    private Waits() {}

    public static void main(String[] args) throws Exception {
        starter = args[1].equals("virtual") ? Virtuals::start : App::start;
        switch (args[0]) {
            case "hung":
                deadlocks();
                leaks();
                pileUps();
                break;
            case "healthy":
                healthy();
                break;
            case "damaged":
                damaged();
                break;
            default:
                crowd();
        }
        App.serve();
    }

    private static Thread waiting(String name, App.Body body) {
        Thread thread = starter.start(name, body);
        App.await(() -> thread.getState() != Thread.State.RUNNABLE
                && thread.getState() != Thread.State.NEW);
        return thread;
    }

    private static void several(int count, String name, App.Body body) {
        for (int i = 0; i < count; i++) {
            waiting(name + "-" + i, body);
        }
    }

    private static void sleep() throws InterruptedException {
        Thread.sleep(TimeUnit.DAYS.toMillis(1));
    }

    private static void deadlocks() throws InterruptedException {
        ReadWriteLock cache = new ReentrantReadWriteLock();
        waiting("upgrader", () -> {
            cache.readLock().lock();
            cache.writeLock().lock();
        });
        several(3, "request", () -> cache.readLock().lock());

        ReadWriteLock patient = new ReentrantReadWriteLock();
        waiting("timed-upgrader", () -> {
            patient.readLock().lock();
            patient.writeLock().tryLock(1, TimeUnit.DAYS);
        });
        readerBehindWriter();
        readerThatOnlyItsThreadLocalRecords();
        signalledWaiter();
    }

    private static void readerBehindWriter() throws InterruptedException {
        ReadWriteLock table = new ReentrantReadWriteLock();
        ReentrantLock gate = new ReentrantLock();
        CountDownLatch go = new CountDownLatch(1);
        waiting("reader", () -> {
            table.readLock().lock();
            go.await();
            gate.lock();
        });
        waiting("writer", () -> table.writeLock().lock());
        waiting("late-reader", () -> {
            gate.lock();
            table.readLock().lock();
        });
        go.countDown();
        App.await(gate::hasQueuedThreads);
    }

    private static void readerThatOnlyItsThreadLocalRecords() {
        ReadWriteLock index = new ReentrantReadWriteLock();
        ReentrantLock journal = new ReentrantLock();
        CountDownLatch go = new CountDownLatch(1);
        App.Body slowReader = () -> {
            index.readLock().lock();
            sleep();
        };
        waiting("first-reader", slowReader);
        waiting("middle-reader", () -> {
            index.readLock().lock();
            index.readLock().lock();
            go.await();
            journal.lock();
        });
        waiting("last-reader", slowReader);
        waiting("indexer", () -> {
            journal.lock();
            index.writeLock().lock();
        });
        go.countDown();
        App.await(journal::hasQueuedThreads);
    }

    private static void signalledWaiter() {
        ReentrantLock outer = new ReentrantLock();
        ReentrantLock inner = new ReentrantLock();
        Condition ready = inner.newCondition();
        waiting("signalled", () -> {
            outer.lock();
            inner.lock();
            ready.await();
        });
        waiting("signaller", () -> {
            inner.lock();
            ready.signal();
            outer.lock();
        });
    }

    private static void leaks() throws InterruptedException {
        ReadWriteLock config = new ReentrantReadWriteLock();
        App.start("careless-reader", () -> config.readLock().lock()).join();
        waiting("config-writer", () -> config.writeLock().lock());
        ReentrantLock lock = new ReentrantLock();
        App.start("careless-owner", lock::lock).join();
        waiting("heir", lock::lock);
    }

    private static void pileUps() {
        StampedLock stamped = new StampedLock();
        waiting("stamp-holder", () -> {
            long stamp = stamped.readLock();
            sleep();
            stamped.unlockRead(stamp);
        });
        several(6, "stamp-writer", stamped::writeLock);

        Semaphore permits = new Semaphore(2);
        several(2, "querier", () -> query(permits));
        several(5, "applicant", () -> query(permits));

        BlockingQueue<Object> full = new ArrayBlockingQueue<>(1);
        full.add(full);
        several(3, "producer", () -> full.put(full));

        BlockingQueue<Object> pool = new LinkedBlockingQueue<>();
        several(4, "borrower", () -> borrow(pool));

        ReentrantLock slow = new ReentrantLock();
        waiting("slow-owner", () -> {
            slow.lock();
            sleep();
        });
        several(3, "contender", slow::lock);
    }

    private static void query(Semaphore permits) throws InterruptedException {
        permits.acquire();
        sleep();
        permits.release();
    }

    private static Object borrow(BlockingQueue<Object> pool) throws InterruptedException {
        return pool.take();
    }

    private static void healthy() throws InterruptedException {
        BlockingQueue<Object> work = new LinkedBlockingQueue<>();
        several(12, "consumer", work::take);
        waiting("awaiting-shutdown", new CountDownLatch(1)::await);
        ReadWriteLock shared = new ReentrantReadWriteLock();
        several(4, "long-reader", () -> {
            shared.readLock().lock();
            sleep();
        });
        ExecutorService idle = Executors.newFixedThreadPool(12);
        for (int i = 0; i < 12; i++) {
            idle.execute(() -> { });
        }
        App.command("bustle", Waits::bustle);
    }

    /** Readers and writers that take turns, and nest their locks in one order. */
    private static Object bustle() {
        ReadWriteLock outer = new ReentrantReadWriteLock();
        ReentrantLock inner = new ReentrantLock();
        for (int i = 0; i < 6; i++) {
            Lock own = i < 2 ? outer.writeLock() : outer.readLock();
            starter.start("bustler-" + i, () -> {
                while (true) {
                    own.lock();
                    inner.lock();
                    LockSupport.parkNanos(20_000);
                    inner.unlock();
                    own.unlock();
                }
            });
        }
        return "bustling";
    }

    /** The queue's links form a loop. */
    private static void damaged() throws ReflectiveOperationException {
        Semaphore permits = new Semaphore(0);
        several(5, "applicant", permits::acquire);
        Object tail = field(AbstractQueuedSynchronizer.class, "tail")
                .get(field(Semaphore.class, "sync").get(permits));
        Class<?> node = Class.forName(AbstractQueuedSynchronizer.class.getName() + "$Node");
        field(node, "prev").set(field(node, "prev").get(tail), tail);
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    /** More than are read one by one. */
    private static void crowd() throws InterruptedException {
        Semaphore permits = new Semaphore(0);
        for (int i = 0; i < 5000; i++) {
            starter.start("applicant", permits::acquire);
        }
        App.await(() -> permits.getQueueLength() == 5000);
        deadlocks();
    }
}
