package testapps;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/** Threads that wait for threads, futures and pools. The argument chooses a set of scenes. */
public final class Tasks {
    private static final ConcurrentHashMap<String, Thread> THREADS = new ConcurrentHashMap<>();
    private static final AtomicInteger COMMON_WORKERS = new AtomicInteger();

    private Tasks() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "hung":
                hungFutures();
                hungPools();
                break;
            case "healthy":
                healthy();
                break;
            case "loaded":
                loaded();
                break;
            case "damaged":
                damaged();
                break;
            case "virtual":
                virtual();
                break;
            default:
                pinCarriers(args[0].equals("pinned-join"));
        }
        App.serve();
    }

    private static void hungFutures() {
        holdAndWait("join", task -> {
            Thread thread = named("join-0", task, false);
            thread.start();
            return thread::join;
        });
        holdAndWait("get", task -> pool("get", 1).submit(task)::get);
        holdAndWait("async", task -> CompletableFuture.runAsync(task, pool("async", 1))::join);
        holdAndWait("stages", task -> CompletableFuture.allOf(
                CompletableFuture.runAsync(task, pool("stages", 1)).thenApply(none -> 1),
                new CompletableFuture<>()).thenRun(() -> {})::get);
        holdAndWait("stage", task -> CompletableFuture.completedFuture(1)
                .thenRunAsync(task, pool("stage", 1))::join);
        holdAndWait("forked", task -> {
            ForkJoinTask<?> forked = forkJoinPool("forked", 2).submit(task);
            awaitWaiting("forked-0");
            return forked::join;
        });
    }

    private static void hungPools() throws Exception {
        starve("linked", pool("linked", 2), pool -> pool.submit(() -> 1)::get);
        starve("array", pool("array", 2, 2, new ArrayBlockingQueue<>(8)),
                pool -> CompletableFuture.supplyAsync(() -> 1, pool).thenApply(n -> n)::join);
        starve("deque", pool("deque", 2, 9, new LinkedBlockingDeque<>()),
                pool -> () -> pool.invokeAll(Collections.<Callable<Integer>>singleton(() -> 1)));
        starve("transfer", pool("transfer", 2, 2, new LinkedTransferQueue<>()),
                pool -> pool.submit(() -> 1)::get);
        ThreadFactory wrapped = factory("wrapped", false);
        starve("wrapped", Executors.newFixedThreadPool(2, task -> wrapped.newThread(task::run)),
                pool -> pool.submit(() -> 1)::get);
        starve("scheduled", Executors.newScheduledThreadPool(2, factory("scheduled", false)),
                pool -> CompletableFuture.runAsync(() -> {}, pool)::join);
        starve("fork-join", forkJoinPool("fork-join", 2), pool -> {
            FutureTask<Integer> inner = new FutureTask<>(() -> 1);
            pool.execute(inner);
            return inner::get;
        });
        starve("copied", new TasksExecutor(factory("copied", false), 2),
                pool -> pool.submit(() -> 1)::get);
        starve("common", ForkJoinPool.commonPool(), pool -> {
            Thread.currentThread().setName("common-" + COMMON_WORKERS.getAndIncrement());
            THREADS.put(Thread.currentThread().getName(), Thread.currentThread());
            FutureTask<Integer> inner = new FutureTask<>(() -> 1);
            pool.execute(inner);
            return inner::get;
        });

        // Nothing proves that these will not go on.
        starve("growing", pool("growing", 2, 3, new ArrayBlockingQueue<>(8)),
                pool -> pool.submit(() -> 1)::get);
        starve("timed", pool("timed", 2), pool -> () -> pool.submit(() -> 1).get(1, TimeUnit.DAYS));
        starve("latched", pool("latched", 2), pool -> {
            pool.submit(() -> 1);
            return new CountDownLatch(1)::await;
        });
    }

    private static void healthy() throws Exception {
        pool("idle", 2).submit(() -> 1).get();
        forkJoinPool("idle-fork-join", 2).submit(() -> 1).get();

        ExecutorService busy = pool("busy", 1);
        busy.execute(App.orExit(() -> Thread.sleep(Long.MAX_VALUE)));
        Future<?> queued = busy.submit(() -> 1);
        App.startUntil(Thread.State.WAITING, "patient", queued::get);

        ScheduledExecutorService later = Executors.newScheduledThreadPool(1, factory("later", false));
        later.execute(App.orExit(new CountDownLatch(1)::await));
        awaitWaiting("later-0");
        App.startUntil(Thread.State.WAITING, "early", later.schedule(() -> 1, 1, TimeUnit.DAYS)::get);

        ExecutorService roomy = pool("roomy", 2);
        roomy.submit(() -> roomy.submit(App::parkForever).get());
        awaitWaiting("roomy-0", "roomy-1");

        App.startUntil(Thread.State.WAITING, "joiner", THREADS.get("busy-0")::join);
        App.startUntil(Thread.State.WAITING, "promised", new CompletableFuture<>()::join);
        holdAndWait("either", task -> CompletableFuture.anyOf(
                CompletableFuture.runAsync(task, pool("either", 2)), new CompletableFuture<>())::join);
        if (!System.getProperty("java.version").startsWith("1.")) {
            holdAndWait("expiring", task -> () -> ((CompletableFuture<?>) CompletableFuture.class
                    .getMethod("orTimeout", long.class, TimeUnit.class)
                    .invoke(CompletableFuture.runAsync(task, pool("expiring", 2)), 1, TimeUnit.DAYS))
                    .join());
        }
    }

    /** Pools whose workers nearly always wait, but never for long. */
    private static void loaded() {
        ExecutorService outer = pool("outer", 2);
        ExecutorService inner = pool("inner", 1);
        ExecutorService roomy = pool("roomy", 2);
        repeat(() -> roomy.submit(() -> roomy.submit(() -> 1).get()).get());
        for (int i = 0; i < 3; i++) {
            repeat(() -> outer.submit(() -> CompletableFuture.supplyAsync(() -> 1, inner)
                    .thenApplyAsync(n -> n, inner).join()).get());
        }
    }

    private static void repeat(App.Body request) {
        App.start("client", () -> {
            while (true) {
                request.run();
            }
        });
    }

    /** A pool's queue and a future's list of dependents that each lead back to themselves. */
    private static void damaged() throws Exception {
        BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
        starve("looped", pool("looped", 2, 2, queue), pool -> pool.submit(() -> 1)::get);
        Object last = field(queue, "last").get(queue);
        field(last, "next").set(last, field(queue, "head").get(queue));

        CompletableFuture<?> future = new CompletableFuture<>();
        App.startUntil(Thread.State.WAITING, "promised", future::join);
        Object waiter = field(future, "stack").get(future);
        Field next = waiter.getClass().getSuperclass().getDeclaredField("next");
        next.setAccessible(true);
        next.set(waiter, waiter);
    }

    private static Field field(Object object, String name) throws NoSuchFieldException {
        Field field = object.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static void virtual() throws Exception {
        holdAndWait("join", task -> {
            Thread thread = named("join-0", task, true);
            thread.start();
            return thread::join;
        });
        ExecutorService perTask = (ExecutorService) Executors.class
                .getMethod("newThreadPerTaskExecutor", ThreadFactory.class)
                .invoke(null, factory("get", true));
        holdAndWait("get", task -> perTask.submit(task)::get);
        holdAndWait("async", task -> CompletableFuture
                .runAsync(task, each -> named("async-0", each, true).start())::join);
        starve("pooled", Executors.newFixedThreadPool(2, factory("pooled", true)),
                pool -> pool.submit(() -> 1)::get);

        ReentrantLock lock = new ReentrantLock();
        named("platform", App.orExit(() -> {
            lock.lock();
            Thread thread = named("platform-0", lock::lock, false);
            thread.start();
            thread.join();
        }), true).start();
        awaitWaiting("platform-0", "platform");

        Thread first = named("mutual-0", App.orExit(() -> {
            awaitWaiting("mutual-1");
            THREADS.get("mutual-1").join();
        }), true);
        first.start();
        named("mutual-1", App.orExit(first::join), true).start();
        App.await(() -> first.getState() == Thread.State.WAITING);
    }

    /** A class initialiser pins its thread on every release. It needs a single carrier. */
    private static final class Pinning {
        static {
            App.orExit(whilePinned).run();
        }
    }

    private static volatile App.Body whilePinned;

    private static void pinCarriers(boolean joins) {
        whilePinned = () -> {
            CountDownLatch latch = new CountDownLatch(1);
            Thread starved = named("starved", latch::countDown, true);
            starved.start();
            if (joins) {
                starved.join();
            }
            latch.await();
        };
        named("pinned", Pinning::new, true).start();
        awaitWaiting("pinned");
    }

    /** The thread NAME holds a lock, and waits for a task that needs it in the thread NAME-0. */
    private static void holdAndWait(String name, Function<Runnable, App.Body> submit) {
        ReentrantLock lock = new ReentrantLock();
        named(name, App.orExit(() -> {
            lock.lock();
            submit.apply(lock::lock).run();
        }), false).start();
        awaitWaiting(name + "-0", name);
    }

    /** Both workers submit a task to their own pool, and then wait. */
    private static void starve(String name, ExecutorService pool,
            Function<ExecutorService, App.Body> submit) {
        AtomicInteger started = new AtomicInteger();
        AtomicInteger submitted = new AtomicInteger();
        for (int i = 1; i <= 2; i++) {
            pool.execute(App.orExit(() -> {
                int turn = started.getAndIncrement();
                App.await(() -> started.get() == 2 && submitted.get() == turn);
                App.Body wait = submit.apply(pool);
                submitted.incrementAndGet();
                wait.run();
            }));
            int count = i;
            App.await(() -> started.get() == count);
        }
        App.await(() -> submitted.get() == 2);
        awaitWaiting(name + "-0", name + "-1");
    }

    private static void awaitWaiting(String... names) {
        for (String name : names) {
            App.await(() -> THREADS.containsKey(name) && isWaiting(THREADS.get(name)));
        }
    }

    private static boolean isWaiting(Thread thread) {
        return thread.getState() == Thread.State.WAITING
                || thread.getState() == Thread.State.TIMED_WAITING
                        && thread.getName().startsWith("timed");
    }

    private static ExecutorService pool(String name, int size) {
        return pool(name, size, size, new LinkedBlockingQueue<>());
    }

    private static ExecutorService pool(String name, int core, int most,
            BlockingQueue<Runnable> queue) {
        return new ThreadPoolExecutor(core, most, 1, TimeUnit.DAYS, queue, factory(name, false));
    }

    private static ForkJoinPool forkJoinPool(String name, int size) {
        AtomicInteger count = new AtomicInteger();
        return new ForkJoinPool(size, pool -> {
            ForkJoinWorkerThread thread = new ForkJoinWorkerThread(pool) {};
            thread.setName(name + "-" + count.getAndIncrement());
            THREADS.put(thread.getName(), thread);
            return thread;
        }, null, false);
    }

    private static ThreadFactory factory(String name, boolean isVirtual) {
        AtomicInteger count = new AtomicInteger();
        return task -> named(name + "-" + count.getAndIncrement(), task, isVirtual);
    }

    private static Thread named(String name, Runnable task, boolean isVirtual) {
        try {
            Thread thread = !isVirtual ? new Thread(task)
                    : (Thread) Class.forName("java.lang.Thread$Builder")
                            .getMethod("unstarted", Runnable.class)
                            .invoke(Thread.class.getMethod("ofVirtual").invoke(null), task);
            thread.setName(name);
            THREADS.put(name, thread);
            return thread;
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }
}
