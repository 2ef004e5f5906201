package testapps;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A fixed pool with the names of ThreadPoolExecutor's members, as a server's copy of it has. */
final class TasksExecutor extends AbstractExecutorService {
    private static final int RUNNING = -1 << 29;

    final AtomicInteger ctl = new AtomicInteger(RUNNING);
    final BlockingQueue<Runnable> workQueue = new LinkedBlockingQueue<>();
    final Set<Worker> workers = new HashSet<>();
    final int corePoolSize;
    final int maximumPoolSize;

    private final class Worker {
        final Thread thread;

        Worker(ThreadFactory factory) {
            thread = factory.newThread(App.orExit(TasksExecutor.this::runWorker));
        }
    }

    TasksExecutor(ThreadFactory factory, int size) {
        corePoolSize = size;
        maximumPoolSize = size;
        while (workers.size() < size) {
            workers.add(new Worker(factory));
        }
        ctl.addAndGet(size);
        workers.forEach(worker -> worker.thread.start());
    }

    private void runWorker() throws InterruptedException {
        while (true) {
            getTask().run();
        }
    }

    private Runnable getTask() throws InterruptedException {
        return workQueue.take();
    }

    @Override
    public void execute(Runnable task) {
        workQueue.add(task);
    }

    @Override
    public void shutdown() {
        throw new UnsupportedOperationException();
    }

    @Override
    public List<Runnable> shutdownNow() {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isShutdown() {
        return false;
    }

    @Override
    public boolean isTerminated() {
        return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return false;
    }
}
