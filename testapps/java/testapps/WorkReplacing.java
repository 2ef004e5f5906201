package testapps;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.IntUnaryOperator;

/**
 * Runs one class after another that differ only in their names, so that each tends to take the
 * very addresses that an earlier one had, for its methods and for their code.
 */
final class WorkReplacing implements App.Body {
    private static final String NAME = "testapps.WorkReplacing$Take000";
    private final String classFile;
    private int round;

    WorkReplacing() throws Exception {
        classFile = new String(Files.readAllBytes(
                Paths.get(getClass().getResource("/" + NAME.replace('.', '/') + ".class").toURI())),
                StandardCharsets.ISO_8859_1);
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    @Override
    public void run() throws Exception {
        int number = 100 + round++ % 900;
        String renamed = classFile.replace("Take000", "Take" + number);
        IntUnaryOperator work = (IntUnaryOperator) new Loader()
                .define(renamed.getBytes(StandardCharsets.ISO_8859_1)).getConstructor().newInstance();
        Workloads.sink = Integer.bitCount(number) % 2 == 0 ? outOfLineEven(work) : outOfLineOdd(work);
        System.gc();
    }

    /** The caller tells the parity of the bits of the class's number, which has no short cycle. */
    private static int outOfLineOdd(IntUnaryOperator work) {
        return work.applyAsInt(4_000);
    }

    private static int outOfLineEven(IntUnaryOperator work) {
        return work.applyAsInt(4_000);
    }

    public static final class Take000 implements IntUnaryOperator {
        @Override
        public int applyAsInt(int rounds) {
            int total = 0;
            for (int i = 0; i < rounds; i++) {
                total += outOfLineMix(i);
            }
            return total;
        }

        private static int outOfLineMix(int value) {
            for (int i = 0; i < 2_000; i++) {
                value = value * 31 ^ value >>> 7;
            }
            return value;
        }
    }
}
