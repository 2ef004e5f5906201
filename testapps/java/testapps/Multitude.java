package testapps;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: Multitude KIND COUNT [meters]. An idle JVM that has very many of one kind of thing, and
 * the usual number of everything else.
 */
public final class Multitude {
    private static final int PAGE_BYTES = 4096;
    private static final int THREAD_DEPTH = 10;
    private static final long DEEP_STACK_BYTES = 256L << 20;
    private static final List<Object> KEPT = new ArrayList<>();

    private Multitude() {}

    /** The one object of its class, for commands that need an address. */
    static final class Landmark {}

    public static void main(String[] args) throws Exception {
        boolean metered = args.length > 2;
        if (metered) {
            PauseMeters.startFirst();
        }
        build(args[0], Integer.parseInt(args[1]));
        KEPT.add(new Landmark());
        System.gc();
        if (metered) {
            PauseMeters.startLast();
        }
        App.serve();
    }

    private static void build(String kind, int count) throws Exception {
        switch (kind) {
            case "threads":
                parkThreads(count);
                break;
            case "stacks":
                parkAtDistinctPlaces(count);
                break;
            case "waiters":
                MultitudeLocks.startChain(count);
                break;
            case "deadlocks":
                MultitudeLocks.startDeadlocks(count);
                break;
            case "locks":
                parkInDeepStack(() -> MultitudeLocks.hold(count));
                break;
            case "classes":
                KEPT.add(MultitudeClasses.inOneLoader(count));
                break;
            case "loaders":
                KEPT.add(MultitudeClasses.inOwnLoaders(count));
                break;
            case "nmethods":
                /* With -Xcomp, each frame of this stack is of another nmethod. */
                parkInDeepStack(MultitudeClasses.inOneLoader(count)::run);
                break;
            case "mappings":
                Native.load();
                mapAnonymously(count);
                break;
            case "slices":
                mapFiles(1, count);
                break;
            case "files":
                mapFiles(count, 1);
                break;
            case "libraries":
                loadLibraries(count);
                break;
            default:
                throw new IllegalArgumentException(kind);
        }
    }

    private static void parkThreads(int count) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(App.start("worker-" + i, () -> Parked.recurse(THREAD_DEPTH)));
        }
        threads.forEach(Multitude::awaitParked);
    }

    private static void parkAtDistinctPlaces(int count) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int bits = i;
            threads.add(App.start("worker-" + i, () -> spell(bits)));
        }
        threads.forEach(Multitude::awaitParked);
    }

    /** Its frames spell the number in binary. */
    private static void spell(int bits) throws Throwable {
        if (bits == 0) {
            Parked.recurse(THREAD_DEPTH);
        } else if (bits % 2 == 0) {
            spell(bits / 2);
        } else {
            spellOne(bits / 2);
        }
    }

    private static void spellOne(int rest) throws Throwable {
        spell(rest);
    }

    private static void parkInDeepStack(App.Body body) {
        Thread thread = new Thread(null, App.orExit(body), "deep", DEEP_STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
        awaitParked(thread);
    }

    private static void awaitParked(Thread thread) {
        App.await(() -> thread.getState() == Thread.State.WAITING);
    }

    private static native void mapAnonymously(int count);

    /** The files are in the working directory, and have no blocks. */
    private static void mapFiles(int files, int slicesEach) throws IOException {
        for (int i = 0; i < files; i++) {
            try (RandomAccessFile file = new RandomAccessFile("data-" + i, "rw")) {
                /* The kernel would merge slices that are neighbours in the file too. */
                file.setLength(2L * slicesEach * PAGE_BYTES);
                for (long slice = 0; slice < slicesEach; slice++) {
                    KEPT.add(file.getChannel().map(
                            FileChannel.MapMode.READ_ONLY, 2 * slice * PAGE_BYTES, PAGE_BYTES));
                }
            }
        }
    }

    /** Copies of a small library that does nothing when it is loaded. */
    private static void loadLibraries(int count) throws IOException {
        Path original = Paths.get(System.getProperty("java.library.path"), "libcodelog.so");
        Path folder = Files.createDirectory(Paths.get("libraries"));
        for (int i = 0; i < count; i++) {
            Path copy = Files.copy(original, folder.resolve("libcopy" + i + ".so"));
            System.load(copy.toAbsolutePath().toString());
        }
    }
}
