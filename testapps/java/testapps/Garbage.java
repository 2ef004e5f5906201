package testapps;

/** Keeps the collector busy, once it is told to. */
final class Garbage {
    private static final Object[] KEPT = new Object[256];

    private Garbage() {}

    static void offerCommand() {
        App.command("collect-constantly", () -> App.start("collector", Garbage::make).getName());
    }

    private static void make() {
        for (long count = 0;; count++) {
            KEPT[(int) (count % KEPT.length)] = new byte[1000];
            if (count % 20_000 == 0) {
                System.gc();
            }
        }
    }
}
