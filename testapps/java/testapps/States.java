package testapps;

import java.util.concurrent.locks.LockSupport;

/** One thread for each way in which Java code can wait. */
final class States {
    private static final Object CONDITION = new Object();
    private static final Object LOCK = new Object();
    private static final long DAY_MILLIS = 86_400_000;

    private States() {}

    static void startAll() {
        App.startUntil(Thread.State.TIMED_WAITING, "sleeper", States::sleep);
        App.startUntil(Thread.State.WAITING, "waiter", () -> waitOnMonitor(0));
        App.startUntil(Thread.State.TIMED_WAITING, "timed-waiter", () -> waitOnMonitor(DAY_MILLIS));
        App.startUntil(Thread.State.WAITING, "parker", App::parkForever);
        App.startUntil(Thread.State.TIMED_WAITING, "timed-parker", States::parkWithTimeout);
        App.startUntil(Thread.State.WAITING, "lock-owner", States::holdLock);
        App.startUntil(Thread.State.BLOCKED, "blocked", States::holdLock);
        App.startUntilBlockedInC("in-native", () -> Native.blockIf(true));
    }

    private static void sleep() throws InterruptedException {
        Thread.sleep(DAY_MILLIS);
    }

    private static void waitOnMonitor(long millis) throws InterruptedException {
        synchronized (CONDITION) {
            while (true) {
                CONDITION.wait(millis);
            }
        }
    }

    private static void parkWithTimeout() {
        while (true) {
            LockSupport.parkNanos(DAY_MILLIS * 1_000_000);
        }
    }

    private static void holdLock() {
        synchronized (LOCK) {
            App.parkForever();
        }
    }
}
