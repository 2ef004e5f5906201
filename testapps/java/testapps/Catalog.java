package testapps;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Catalog ENTRIES [churn]: a map of small graphs, ten objects to an entry. With "churn", four threads
 * replace them, and spend most of their time inside the VM, clearing large arrays.
 */
public final class Catalog {
    static final Map<Long, Item> ITEMS = new ConcurrentHashMap<>();
    static volatile Object scratch;

    private Catalog() {}

    static final class Price {
        long cents;
    }

    static final class Item {
        final String name;
        final List<Price> prices = new ArrayList<>(2);
        final byte[] picture = new byte[96];

        Item(long id) {
            name = "item-" + id;
            prices.add(new Price());
            prices.add(new Price());
        }
    }

    private static void replaceItems(int count) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        while (true) {
            long id = random.nextInt(count);
            ITEMS.put(id, new Item(id));
            scratch = new byte[random.nextInt(1 << random.nextInt(21))];
        }
    }

    /** It defines one copy of Price, in which the class and its long field have new names. */
    private static final class PriceLoader extends ClassLoader {
        Object define(String template, int number) {
            String field = String.format("\20\0f%04095d", number); // a length of 4,096, and the name
            byte[] bytes = template.replace("Price", String.format("P%04d", number % 10_000))
                                   .replace("\0\5cents", field)
                                   .getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** Each round's classes take the addresses of the last's. */
    private static void replaceClasses() throws Exception {
        byte[] file = Files.readAllBytes(
                Paths.get(Catalog.class.getResource("Catalog$Price.class").toURI()));
        String template = new String(file, StandardCharsets.ISO_8859_1);
        Object[] classes = new Object[20];
        scratch = classes;
        for (int number = 0;; Thread.sleep(60)) {
            Arrays.fill(classes, null);
            System.gc();
            for (int i = 0; i < classes.length; i++) {
                classes[i] = new PriceLoader().define(template, number++);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        for (long id = 0; id < count; id++) {
            ITEMS.put(id, new Item(id));
        }
        for (int i = 0; args.length > 1 && i < 4; i++) {
            App.start("replacer-" + i, () -> replaceItems(count));
        }
        App.command("take-native-memory", () -> scratch = ByteBuffer.allocateDirect(200 << 20));
        App.command("replace-classes", () -> App.start("loader", Catalog::replaceClasses));
        App.serve();
    }
}
