package testapps;

import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Relay RUNNERS. Threads that mostly sleep pass a baton round a ring. At every instant one
 * of them at least is inside carry(), since each stays until the next has entered.
 */
public final class Relay {
    private static Thread[] runners;
    private static volatile int called;
    private static volatile int carrier;

    private Relay() {}

    public static void main(String[] args) throws Exception {
        runners = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < runners.length; i++) {
            int number = i;
            runners[i] = App.startUntil(Thread.State.WAITING, "runner-" + i, () -> run(number));
        }
        App.start("starter", () -> {
            while (true) {
                LockSupport.parkNanos(200_000);
                called = (carrier + 1) % runners.length;
                LockSupport.unpark(runners[called]);
            }
        });
        App.serve();
    }

    private static void run(int number) {
        while (true) {
            while (called != number) {
                LockSupport.park();
            }
            carry(number);
        }
    }

    private static void carry(int number) {
        int previous = carrier;
        carrier = number;
        LockSupport.unpark(runners[previous]);
        while (carrier == number) {
            LockSupport.park();
        }
    }
}
