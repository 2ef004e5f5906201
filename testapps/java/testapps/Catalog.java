package testapps;

import java.nio.ByteBuffer;
import java.util.ArrayList;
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

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        for (long id = 0; id < count; id++) {
            ITEMS.put(id, new Item(id));
        }
        for (int i = 0; args.length > 1 && i < 4; i++) {
            App.start("replacer-" + i, () -> replaceItems(count));
        }
        App.command("take-native-memory", () -> scratch = ByteBuffer.allocateDirect(200 << 20));
        App.serve();
    }
}
