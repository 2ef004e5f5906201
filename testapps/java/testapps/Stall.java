package testapps;

/** Each command stalls the VM for good, at once or at the next safepoint. */
public final class Stall {
    private static final int WARM_UP = 20_000;
    private static volatile long sink;
    private static volatile long polls;

    private Stall() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        App.startUntil(Thread.State.WAITING, "innocent", App::parkForever);
        for (int i = 0; i < WARM_UP; i++) {
            sink = count(10, i);
        }
        Thread counter = new Thread(() -> sink = count(Integer.MAX_VALUE, 1), "counter");
        App.command("spin", () -> {
            counter.start();
            return "started";
        });
        App.command("poll", () -> {
            App.startUntil(Thread.State.RUNNABLE, "poller", () -> {
                while (sink != -1) {
                    polls++;
                }
            });
            return "started";
        });
        App.command("trace-counter", counter::getStackTrace);
        App.command("hang-in-collection", () -> {
            Native.blockInCollections();
            System.gc();
            return "collected";
        });
        App.serve();
    }

    /** Under SerialGC, C2 puts no safepoint poll in counted loops. */
    static long count(int trips, long seed) {
        for (int i = 0; i < trips; i++) {
            for (int j = 0; j < trips; j++) {
                seed = seed * 31 + (i ^ j);
            }
        }
        return seed;
    }
}
