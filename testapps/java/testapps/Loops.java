package testapps;

import java.lang.reflect.Field;
import java.util.Hashtable;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;

/** Ties the JDK's linked lists into loops, as damage might. It needs their packages opened to it. */
public final class Loops {
    static final class Finalizable {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            FINALIZING.countDown();
            App.parkForever();
        }
    }

    private static final CountDownLatch FINALIZING = new CountDownLatch(1);

    private Loops() {}

    private static Field field(Class<?> holder, String name) throws NoSuchFieldException {
        Field field = holder.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static Object[] binsOf(Properties properties) throws Exception {
        try {
            Object map = field(Properties.class, "map").get(properties);
            return (Object[]) field(map.getClass(), "table").get(map);
        } catch (NoSuchFieldException beforeJdk9) {
            return (Object[]) field(Hashtable.class, "table").get(properties);
        }
    }

    /** The loop is among the defaults, which no property that is set leads a search to. */
    private static Object loopProperties() throws Exception {
        Properties defaults = new Properties();
        defaults.setProperty("Aa", "first");
        defaults.setProperty("BB", "second"); // with the same hash
        for (Object first : binsOf(defaults)) {
            if (first != null) {
                Field next = field(first.getClass(), "next");
                next.set(next.get(first), first);
            }
        }
        Properties all = new Properties(defaults);
        all.putAll(System.getProperties());
        System.setProperties(all);
        return "looped";
    }

    private static Object loopFinalizers() throws Exception {
        for (int i = 0; i < 3; i++) {
            new Finalizable();
        }
        System.gc();
        FINALIZING.await();
        Object queue = field(Class.forName("java.lang.ref.Finalizer"), "queue").get(null);
        Field length = field(java.lang.ref.ReferenceQueue.class, "queueLength");
        while (length.getLong(queue) < 2) {
            Thread.sleep(1);
        }
        Object head = field(java.lang.ref.ReferenceQueue.class, "head").get(queue);
        Field next = field(java.lang.ref.Reference.class, "next");
        next.set(next.get(head), head);
        length.setLong(queue, 1L << 60);
        return "looped";
    }

    public static void main(String[] args) throws Exception {
        App.command("properties", Loops::loopProperties);
        App.command("finalizers", Loops::loopFinalizers);
        App.serve();
    }
}
