package testapps;

/**
 * Usage: Crowd THREADS DEPTH [meters [virtual]]. Parks many deep threads. With "meters", the first
 * and the last thread started are {@link PauseMeters}.
 */
public final class Crowd {
    private Crowd() {}

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        int depth = Integer.parseInt(args[1]);
        boolean metered = args.length > 2;
        App.Starter starter = args.length > 3 ? Virtuals::start : App::start;
        if (metered) {
            PauseMeters.startFirst();
        }
        for (int i = 0; i < threads.length; i++) {
            threads[i] = starter.start("worker-" + i, () -> Parked.recurse(depth));
        }
        for (Thread thread : threads) {
            App.await(() -> thread.getState() == Thread.State.WAITING);
        }
        if (metered) {
            PauseMeters.startLast();
        }
        App.serve();
    }
}
