package testapps;

import java.nio.ByteBuffer;
import java.util.zip.Deflater;

/** Native memory of known sizes, for Native Memory Tracking to record. */
public final class Tracked {
    private static final int BUFFER_SIZE = 7 * 1024 * 1024;
    private static final int DEPTH = 2000;
    private static final Deflater[] DEFLATERS = new Deflater[100];
    private static ByteBuffer buffer;

    private Tracked() {}

    public static void main(String[] args) throws Exception {
        buffer = ByteBuffer.allocateDirect(BUFFER_SIZE);
        App.command("deepen", () -> App.startUntil(Thread.State.WAITING, "deep", () -> descend(0)));
        App.command("deflate", () -> {
            for (int i = 0; i < DEFLATERS.length; i++) {
                DEFLATERS[i] = new Deflater();
            }
            return DEFLATERS.length;
        });
        App.command("churn", () -> App.start("spawner", Tracked::spawn));
        App.serve();
    }

    /** It touches pages of its stack, which the tracker learns only when it is asked. */
    private static void descend(int depth) {
        if (depth < DEPTH) {
            descend(depth + 1);
        }
        App.parkForever();
    }

    /** Each thread adds a region to the tracker's map, and soon takes it out again. */
    private static void spawn() throws InterruptedException {
        while (true) {
            Thread first = App.start("brief", () -> Thread.sleep(1));
            for (int i = 0; i < 20; i++) {
                App.start("briefer", () -> {}).join();
            }
            first.join();
        }
    }
}
