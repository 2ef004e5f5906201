package testapps;

import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Relocating COUNT: that many links with garbage between them, so that a collection takes a while
 * to move them, and four markers spread among them. On "spin", a thread spins with the numbers in
 * the file "addresses" in its frame.
 */
public final class Relocating {
    static final class Link {
        Link next;
    }

    static final class Marker {
        int visits;
    }

    private static final Marker[] MARKERS = new Marker[4];
    private static Link kept;
    private static volatile long laps;

    private Relocating() {}

    /** A thread that loads a reference moves the object itself, ahead of the collector. */
    private static void spin(long first, long second, long third, long fourth) {
        for (; ; laps++) {
            for (Marker marker : MARKERS) {
                marker.visits++;
            }
        }
    }

    private static boolean awaitWholeLap() {
        for (long enough = laps + 2; laps < enough; ) {
            Thread.yield();
        }
        return true;
    }

    private static boolean startSpinning() throws Exception {
        long[] old = Files.readAllLines(Paths.get("addresses")).stream()
                .mapToLong(Long::decode).toArray();
        App.start("spinner", () -> spin(old[0], old[1], old[2], old[3]));
        return awaitWholeLap();
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        for (int i = 0; i < count; i++) {
            Link link = new Link();
            link.next = kept;
            kept = link;
            new Link();
            if (i % (count / MARKERS.length) == 0) {
                MARKERS[i / (count / MARKERS.length)] = new Marker();
            }
        }
        App.command("spin", Relocating::startSpinning);
        App.command("start-collecting", () -> App.start("collector", System::gc));
        App.command("lap", Relocating::awaitWholeLap);
        App.serve();
    }
}
