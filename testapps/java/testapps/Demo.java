package testapps;

/** One thread with a little of everything: compiled, inlined, interpreted and C frames. Others wait for it. */
public final class Demo {
    private static final int REQUESTS = 50_000;

    private Demo() {}

    public static void main(String[] args) throws Exception {
        App.startUntilBlockedInC("demo", Demo::serveRequests);
        for (int i = 0; i < 3; i++) {
            App.startUntil(Thread.State.BLOCKED, "client-" + i, Demo::serveRequests);
        }
        App.serve();
    }

    private static synchronized void serveRequests() {
        for (int request = 1; request <= REQUESTS; request++) {
            handle(request);
        }
    }

    private static void handle(int request) {
        encode(request);
    }

    private static void encode(int request) {
        write(request);
    }

    private static void write(int request) {
        if (request == REQUESTS) {
            Sandwich.descend(2);
        }
    }
}
