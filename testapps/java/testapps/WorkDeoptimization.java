package testapps;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.IntUnaryOperator;

/**
 * Loads a class anew, has it compiled, surprises it, redefines it while it is on the stack, and
 * lets it be unloaded. It wants low compile thresholds and a small code cache.
 */
final class WorkDeoptimization implements App.Body {
    private static final String NAME = "testapps.WorkDeoptimization$Hot";
    private final URL[] path = {getClass().getProtectionDomain().getCodeSource().getLocation()};
    private final byte[] classFile;
    private int round;

    WorkDeoptimization() throws Exception {
        classFile = Files.readAllBytes(
                Paths.get(path[0].toURI()).resolve(NAME.replace('.', '/') + ".class"));
    }

    @Override
    public void run() throws Exception {
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Class<?> hot = loader.loadClass(NAME);
            Runnable redefine = () -> redefine(hot, classFile);
            IntUnaryOperator work =
                    (IntUnaryOperator) hot.getConstructor(Runnable.class).newInstance(redefine);
            for (int surprise = 0; surprise < 5; surprise++) {
                Workloads.sink = work.applyAsInt(surprise);
            }
        }
        if (++round % 4 == 0) {
            System.gc();
        }
    }

    private static native void redefine(Class<?> type, byte[] classFile);

    public static final class Hot implements IntUnaryOperator {
        private static final int TRIPS = 6_000;
        private final Runnable redefine;

        public Hot(Runnable redefine) {
            this.redefine = redefine;
        }

        @Override
        public int applyAsInt(int surprise) {
            int total = 0;
            for (int left = TRIPS; left >= 0; left--) {
                total += outer(left == 0 ? surprise : 0, new int[] {left});
            }
            return total;
        }

        private synchronized int outer(int surprise, int[] box) {
            return inner(surprise, box) + box[0];
        }

        private int inner(int surprise, int[] box) {
            if (surprise == 1) {
                return String.valueOf(box[0]).length();
            } else if (surprise == 2) {
                redefine.run();
            } else if (surprise == 3) {
                return box.clone().length;
            }
            return surprise;
        }
    }
}
