package testapps;

import java.util.concurrent.locks.AbstractQueuedSynchronizer;

/** Threads and a lock whose own fields have the names of those that they inherit. */
public final class Shadows {
    static final class Worker extends Thread {
        long tid = Thread.currentThread().getId();
        long eetop;
        Object parkBlocker = new Object();

        Worker(String name, Mutex mutex) {
            super(() -> {
                mutex.acquire(1);
                App.parkForever();
            }, name);
            setDaemon(true);
        }
    }

    @SuppressWarnings("serial")
    static final class Mutex extends AbstractQueuedSynchronizer {
        static Thread exclusiveOwnerThread;

        @Override
        protected boolean tryAcquire(int count) {
            if (!compareAndSetState(0, count)) {
                return false;
            }
            setExclusiveOwnerThread(Thread.currentThread());
            return true;
        }
    }

    private Shadows() {}

    public static void main(String[] args) throws Exception {
        Mutex mutex = new Mutex();
        for (String name : new String[] {"owner", "taker"}) {
            Worker worker = new Worker(name, mutex);
            worker.start();
            App.await(() -> worker.getState() == Thread.State.WAITING);
        }
        App.serve();
    }
}
