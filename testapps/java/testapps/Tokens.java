package testapps;

import java.util.concurrent.Semaphore;

/**
 * Numbered objects of one class, so that an address which has gone stale soon holds another of
 * them. "holder" has a token and its number among its variables, and "climber" calls and returns
 * when it is told to.
 */
public final class Tokens {
    static final class Token {
        final long serial;

        Token(long serial) {
            this.serial = serial;
        }
    }

    private static final Token[] RECENT = new Token[4096];
    private static final Semaphore STEPS = new Semaphore(0);
    private static volatile int stepsTaken;
    private static volatile boolean isChurning;

    private Tokens() {}

    public static void main(String[] args) throws Exception {
        Thread holder = App.startUntil(Thread.State.TIMED_WAITING, "holder", Tokens::holdEach);
        Thread climber = App.startUntil(Thread.State.WAITING, "climber", () -> base(7));
        App.command("step", () -> {
            int before = stepsTaken;
            STEPS.release();
            App.await(() -> stepsTaken > before && climber.getState() == Thread.State.WAITING);
            return "stepped";
        });
        App.command("churn", () -> {
            isChurning = true;
            holder.interrupt();
            return App.start("minter", Tokens::mint).getName();
        });
        App.serve();
    }

    private static void holdEach() {
        for (long serial = 1;; serial++) {
            hold(new Token(serial), serial);
        }
    }

    private static void hold(Token token, long serial) {
        synchronized (token) {
            try {
                Thread.sleep(isChurning ? 1 : Long.MAX_VALUE);
            } catch (InterruptedException expected) {
                return;
            }
        }
    }

    /** The rests leave the collector idle at times, so that some addresses last. */
    private static void mint() throws InterruptedException {
        for (long count = 1;; count++) {
            RECENT[(int) (count % RECENT.length)] = new Token(-count);
            if (count % 200_000 == 0) {
                System.gc();
                Thread.sleep(count / 200_000 % 4 * 5);
            }
        }
    }

    /** It waits in ledge, then in a call from there, and then in another method of that depth. */
    private static void base(int marker) {
        ledge(marker + 1);
        summit(marker + 2);
    }

    private static void ledge(int height) {
        awaitStep();
        summit(height + 10);
    }

    private static void summit(int altitude) {
        awaitStep();
    }

    private static void awaitStep() {
        STEPS.acquireUninterruptibly();
        stepsTaken++;
    }
}
