package testapps;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Any number of classes, each a copy of one class file, and each with one instance. */
final class MultitudeClasses {
    private static final String FIRST_NAME = "Link000000";

    private MultitudeClasses() {}

    /** The original. Its instances form a list, and each has its number in a static field. */
    public static final class Link000000 implements Runnable {
        private static int number;
        private final Runnable next;

        public Link000000(int ownNumber, Runnable next) {
            number = ownNumber;
            this.next = next;
        }

        @Override
        public void run() {
            next.run();
        }
    }

    private static final class CopyLoader extends ClassLoader {
        Runnable link(String classFile, int number, Runnable next)
                throws ReflectiveOperationException {
            byte[] bytes = classFile.getBytes(StandardCharsets.ISO_8859_1);
            return (Runnable) defineClass(null, bytes, 0, bytes.length)
                    .getConstructor(int.class, Runnable.class).newInstance(number, next);
        }
    }

    /** They are named Link000001 and so on. Running the result calls them all, and then parks. */
    static Runnable inOneLoader(int count) throws IOException, ReflectiveOperationException {
        String original = classFile();
        CopyLoader loader = new CopyLoader();
        Runnable head = App::parkForever;
        for (int i = 1; i <= count; i++) {
            head = loader.link(original.replace(FIRST_NAME, String.format("Link%06d", i)), i, head);
        }
        return head;
    }

    /** They all have the original's name. */
    static Runnable inOwnLoaders(int count) throws IOException, ReflectiveOperationException {
        String original = classFile();
        Runnable head = App::parkForever;
        for (int i = 1; i <= count; i++) {
            head = new CopyLoader().link(original, i, head);
        }
        return head;
    }

    /** A character for each byte. */
    private static String classFile() throws IOException {
        String name = "MultitudeClasses$" + FIRST_NAME + ".class";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream input = MultitudeClasses.class.getResourceAsStream(name)) {
            for (int next = input.read(); next >= 0; next = input.read()) {
                bytes.write(next);
            }
        }
        return bytes.toString(StandardCharsets.ISO_8859_1.name());
    }
}
