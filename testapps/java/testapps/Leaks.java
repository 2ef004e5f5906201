package testapps;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Driver;
import java.sql.DriverManager;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/**
 * Usage: Leaks leaky|healthy SCENE... Each scene is a leak of a known size, or its healthy twin,
 * which does the same work and tidies up.
 */
public final class Leaks {
    private static final int THREADS = 40;
    private static final int WAITING = 3000;
    private static final List<Object> REGISTRY = new ArrayList<>();
    private static final List<Object> KEPT = new ArrayList<>();
    private static final ThreadLocal<Object> CONTEXT = new ThreadLocal<>();
    private static final ThreadLocal<Buffer> BUFFER = new ThreadLocal<>();
    private static final CountDownLatch STUCK = new CountDownLatch(2);
    private static boolean leaks;

    private Leaks() {}

    /** Each loader defines it anew. */
    public static final class Plugin implements Runnable {
        public static byte[] cache;

        @Override
        public void run() {
            try {
                DriverManager.registerDriver((Driver) Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {Driver.class},
                        (proxy, method, arguments) -> "driver"));
            } catch (java.sql.SQLException failure) {
                throw new AssertionError(failure);
            }
        }
    }

    static final class Buffer {
        final byte[] bytes = new byte[Integer.getInteger("buffer", 400_000)];
    }

    static final class Orphan {
        final byte[] bytes = new byte[100_000];
    }

    static final class Session {
        final ThreadLocal<Object> state = new ThreadLocal<>();
    }

    static final class Handle {
        final byte[] bytes = new byte[4000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            hang();
        }
    }

    static final class Release implements Runnable {
        @Override
        public void run() {
            hang();
        }
    }

    static final class Row {
        String country;
        String shared;
        List<Object> notes;
        Map<Object, Object> attributes;
        Set<Object> tags;
        ArrayDeque<Object> events;
    }

    private static void hang() {
        STUCK.countDown();
        App.parkForever();
    }

    private static URLClassLoader newLoader() {
        URL classes = Leaks.class.getProtectionDomain().getCodeSource().getLocation();
        return new URLClassLoader(
                new URL[] {classes}, ClassLoader.getSystemClassLoader().getParent());
    }

    private static Runnable deploy(boolean closes) throws Exception {
        URLClassLoader loader = newLoader();
        Object plugin = loader.loadClass("testapps.Leaks$Plugin").getConstructor().newInstance();
        if (closes) {
            loader.close();
        }
        return (Runnable) plugin;
    }

    /** The thread outlives its work, as one of a pool does. */
    private static void inThreads(String name, int count, App.Body work) throws Exception {
        CountDownLatch done = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            App.start(name + "-" + i, () -> {
                work.run();
                done.countDown();
                App.parkForever();
            });
        }
        done.await();
    }

    private static void loaders() throws Exception {
        for (int i = 0; i < Integer.getInteger("copies", 12); i++) {
            if (!leaks) {
                REGISTRY.clear();
            }
            REGISTRY.add(deploy(false));
        }
        inThreads("local", 3, () -> {
            CONTEXT.set(deploy(true));
            if (!leaks) {
                CONTEXT.remove();
            }
        });
        inThreads("context", 2, () -> {
            ClassLoader loader = deploy(true).getClass().getClassLoader();
            Thread.currentThread().setContextClassLoader(leaks ? loader : null);
        });
        Runnable withDriver = deploy(true);
        if (leaks) {
            withDriver.run();
        }
        /* Several applications that are in use, and before JDK 18 a loader for each hot Method. */
        for (int i = 0; i < 2; i++) {
            KEPT.add(deploy(false));
        }
        for (Method method : StringBuilder.class.getMethods()) {
            boolean isSafe =
                    method.getParameterCount() == 0 && !method.getName().matches("wait|notify.*");
            for (int i = 0; isSafe && i < 20; i++) {
                method.invoke(new StringBuilder());
                KEPT.add(method);
            }
        }
    }

    private static void heavy() throws Exception {
        for (int i = 0; i < 20; i++) {
            Runnable plugin = deploy(true);
            plugin.getClass().getField("cache").set(null, new byte[1_000_000]);
            REGISTRY.add(plugin);
        }
    }

    private static void locals() throws Exception {
        inThreads("worker", Integer.getInteger("threads", THREADS), () -> {
            BUFFER.set(new Buffer());
            if (!leaks) {
                BUFFER.remove();
            }
        });
        inThreads("orphans", 2, () -> {
            List<ThreadLocal<Object>> keys = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                keys.add(new ThreadLocal<>());
                keys.get(i).set(new Orphan());
            }
            if (!leaks) {
                keys.forEach(ThreadLocal::remove);
            }
        });
        inThreads("sessions", 1, () -> {
            for (int i = 0; i < 2000; i++) {
                Session session = new Session();
                session.state.set(leaks ? session : null);
                if (!leaks) {
                    session.state.remove();
                }
            }
        });
    }

    /** The healthy ones are registered too, but alive. One of each kind is being worked on. */
    private static void backlogs() throws Exception {
        List<Object> objects = new ArrayList<>();
        for (int i = 0; i <= (leaks ? WAITING : WAITING / 2); i++) {
            objects.add(new Handle());
        }
        try {
            Class<?> type = Class.forName("java.lang.ref.Cleaner");
            Object cleaner = type.getMethod("create").invoke(null);
            Method register = type.getMethod("register", Object.class, Runnable.class);
            KEPT.add(cleaner);
            for (int i = 0; i <= WAITING; i++) {
                objects.add(new Object());
                register.invoke(cleaner, objects.get(objects.size() - 1), new Release());
            }
        } catch (ClassNotFoundException inJdk8) {
            STUCK.countDown();
        }
        if (leaks) {
            objects.clear();
            System.gc();
            STUCK.await();
        } else {
            KEPT.addAll(objects);
            App.command("drop", () -> KEPT.removeIf(Handle.class::isInstance));
        }
    }

    private static void waste() {
        String shared = new String(new char[300]).replace('\0', 's');
        String country = new String(new char[200]).replace('\0', '\u00e9');
        for (int i = 0; i < 20_000; i++) {
            Row row = new Row();
            row.country = leaks ? new String(country.toCharArray()) : country;
            row.shared = new String(shared); /* with the same array, as after deduplication */
            if (leaks) {
                row.notes = new ArrayList<>(100);
                row.notes.add(row);
                row.notes.add(row);
                row.attributes = new HashMap<>();
                row.tags = new HashSet<>();
                row.events = new ArrayDeque<>();
            }
            KEPT.add(row);
        }
        /* Long copies, which grow old before young objects take them over. */
        List<String> names = new ArrayList<>();
        for (int i = 0; leaks && i < 100; i++) {
            names.add(new String(new char[1000]).replace('\0', 'n'));
        }
        App.command("rename", () -> {
            while (!names.isEmpty()) {
                Row row = new Row();
                row.shared = names.remove(0);
                KEPT.add(row);
            }
            return "renamed";
        });
    }

    public static void main(String[] args) throws Exception {
        leaks = args[0].equals("leaky");
        for (int i = 1; i < args.length; i++) {
            Leaks.class.getDeclaredMethod(args[i]).invoke(null);
        }
        System.gc();
        App.serve();
    }
}
