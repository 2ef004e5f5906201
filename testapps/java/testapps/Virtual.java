package testapps;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;

/** Two mounted virtual threads. It needs JDK 21, and a scheduler with two carriers. */
public final class Virtual {
    private static volatile boolean mayResume;

    private Virtual() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        start(() -> neverYielded(5));
        App.await(() -> Native.blockedThreads() == 1);

        // After a park, the VM moves only the newest frames back to the carrier's stack.
        Thread thread = start(() -> resumed(7));
        App.await(() -> thread.getState() == Thread.State.WAITING);
        // JDK 21's scheduler can miss a task that arrives while a carrier is on its way to idling.
        App.await(Virtual::someCarrierIsIdle);
        mayResume = true;
        LockSupport.unpark(thread);
        App.await(() -> Native.blockedThreads() == 2);
        App.serve();
    }

    private static boolean someCarrierIsIdle() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread ->
                thread instanceof ForkJoinWorkerThread
                        && LockSupport.getBlocker(thread) instanceof ForkJoinPool
                        && thread.getState() != Thread.State.RUNNABLE);
    }

    private static Thread start(App.Body body) throws ReflectiveOperationException {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                .invoke(null, App.orExit(body));
    }

    private static void neverYielded(int depth) {
        if (depth > 1) {
            neverYielded(depth - 1);
        }
        Native.blockIf(true);
    }

    private static void resumed(int depth) {
        if (depth > 1) {
            resumed(depth - 1);
        }
        while (!mayResume) {
            LockSupport.park();
        }
        Native.blockIf(true);
    }
}
