package testapps;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** System properties that are hard to read. */
final class ExhibitSettings {
    /** Its field has the name of the one in which Properties keeps its entries. */
    @SuppressWarnings("serial")
    private static final class Layered extends Properties {
        final Object map = "decoy";

        Layered(Properties defaults) {
            super(defaults);
        }
    }

    static volatile Object garbage;

    private ExhibitSettings() {}

    static void start() throws Exception {
        System.setProperty("exhibit.latin", "caf\u00e9");
        System.setProperty("exhibit.\u043a\u043b\u044e\u0447", "\u65e5\u672c\u8a9e \ud83d\ude00");
        System.setProperty("exhibit.controls", "a\nb\u001b[31m");
        System.setProperty("exhibit.empty", "");
        addColliding("exhibit.chain.", 2);
        // Not from the start, since jhsdb cannot read a bin that has become a tree.
        App.command("treeify properties", () -> addColliding("exhibit.tree.", 5));
        App.command("layer properties", ExhibitSettings::layer);
        App.command("half grow properties", ExhibitSettings::halfGrow);
        App.command("churn properties", () -> App.start("churner", ExhibitSettings::churn).getName());
    }

    /** "Aa" and "BB" have one hash, and so have all strings of as many of them. */
    private static int addColliding(String prefix, int pairs) {
        for (int number = 0; number < 1 << pairs; number++) {
            StringBuilder key = new StringBuilder(prefix);
            for (int bit = 0; bit < pairs; bit++) {
                key.append((number >> bit & 1) == 0 ? "Aa" : "BB");
            }
            System.setProperty(key.toString(), Integer.toString(number));
        }
        return 1 << pairs;
    }

    private static Object layer() {
        char[] wide = new char[100_000];
        Arrays.fill(wide, '\u03bb');
        Properties layered = new Layered(System.getProperties());
        layered.setProperty("exhibit.latin", "overridden");
        layered.setProperty("exhibit.long", new String(wide));
        layered.put("exhibit.object", new int[3]);
        System.setProperties(layered);
        return "layered";
    }

    /** Leaves the table in the middle of a resize, and returns how many keys it has added. */
    @SuppressWarnings("unchecked")
    private static int halfGrow() throws Exception {
        Field field = Properties.class.getDeclaredField("map");
        field.setAccessible(true);
        Map<Object, Object> map = (Map<Object, Object>) field.get(System.getProperties());
        // This locks the first bin, which a resize moves last.
        App.startUntil(Thread.State.WAITING, "bin-holder", () -> map.computeIfAbsent("", key -> {
            while (true) {
                LockSupport.park();
            }
        }));
        AtomicInteger added = new AtomicInteger();
        App.startUntil(Thread.State.BLOCKED, "grower", () -> {
            for (int i = 0; ; i++) {
                String key = "exhibit.grown." + i;
                if (((key.hashCode() ^ key.hashCode() >>> 16) & 1) != 0) { // never the first bin
                    map.put(key, Integer.toString(added.incrementAndGet()));
                }
            }
        });
        return added.get();
    }

    /** It replaces, grows and moves the table. A churn.N is always N. */
    private static void churn() throws InterruptedException {
        Properties lasting = System.getProperties();
        while (true) {
            System.setProperties(new Properties(lasting));
            for (int i = 0; i < 200; i++) {
                System.setProperty("churn." + i, Integer.toString(i));
                garbage = new byte[20_000];
            }
            Thread.sleep(1);
        }
    }
}
