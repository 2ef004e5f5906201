package testapps;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;

/**
 * Usage: Growing [NAME]. Each command makes one part of the heap grow by a known amount. NAME is
 * given to a thread, a string, and without the characters that the VM forbids, a class and a field.
 */
public final class Growing {
    private static final int MIB = 1 << 20;
    private static final Map<Integer, byte[]> CACHE = new HashMap<>();
    private static final List<byte[]> STEADY = new ArrayList<>();
    private static final Registry REGISTRY = new Registry();
    private static final List<Class<?>> PLUGINS = new ArrayList<>();
    private static final List<IntSupplier> CALLBACKS = new ArrayList<>();
    private static final ThreadLocal<List<byte[]>> BUFFERS =
            ThreadLocal.withInitial(ArrayList::new);
    private static final List<String> COPIES = new ArrayList<>();
    private static String banner;
    private static int[] draft = new int[MIB / 2];
    private static int[] published;

    private static final class Registry {
        final Map<Integer, Session> sessions = new HashMap<>();
    }

    private static final class Session {
        final byte[] state = new byte[1000];
    }

    private static final class PluginLoader extends ClassLoader {
        /** A class with nothing but one static field. */
        Class<?> define(String name) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            out.writeInt(0xcafebabe);
            out.writeInt(52);
            out.writeShort(6);
            for (String text : new String[] {name, "java/lang/Object", "Ljava/lang/Object;"}) {
                out.writeByte(1);
                out.writeUTF(text);
            }
            out.write(new byte[] {7, 0, 1, 7, 0, 2});
            for (int value : new int[] {0x21, 4, 5, 0, 1, 0x9, 1, 3, 0, 0, 0}) {
                out.writeShort(value);
            }
            return defineClass(null, bytes.toByteArray(), 0, bytes.size());
        }
    }

    private Growing() {}

    private static Object fillCache() {
        for (int i = 0; i < 8192; i++) {
            CACHE.put(CACHE.size(), new byte[1024]);
        }
        return "done";
    }

    private static Object addSessions(int count) {
        for (int i = 0; i < count; i++) {
            REGISTRY.sessions.put(REGISTRY.sessions.size(), new Session());
        }
        return "done";
    }

    private static Object fillPlugins(int size) throws IllegalAccessException {
        for (Class<?> plugin : PLUGINS) {
            plugin.getFields()[0].set(null, new byte[size]);
        }
        return "done";
    }

    private static Object publish() {
        published = draft;
        draft = null;
        return "done";
    }

    private static void holdInLocal(Object held) {
        App.parkForever();
        System.out.println(held);
    }

    public static void main(String[] args) throws Exception {
        String name = args.length > 0 ? args[0] : "Plugin";
        fillCache();
        addSessions(100);
        for (int i = 0; i < 6000; i++) {
            STEADY.add(new byte[1024]);
        }
        for (int i = 0; i < 3; i++) {
            PLUGINS.add(new PluginLoader().define(name.replaceAll("[./;\\[]", "")));
        }
        fillPlugins(MIB / 8);
        for (int i = 0; i < 1000; i++) {
            int number = i;
            COPIES.add(new String(name.toCharArray()));
            CALLBACKS.add(() -> number);
        }
        banner = name + new String(new char[MIB / 8]).replace('\0', '-');
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(() -> BUFFERS.get().add(new byte[MIB / 8])).get();
        App.startUntil(Thread.State.WAITING, name, () -> holdInLocal(new long[MIB / 2]));

        App.command("cache", Growing::fillCache);
        App.command("sessions", () -> addSessions(1500));
        App.command("plugins", () -> fillPlugins(MIB / 8 + MIB / 2));
        App.command("buffers", () -> pool.submit(() -> BUFFERS.get().add(new byte[2 * MIB])).get());
        App.command("publish", Growing::publish);
        App.command("share", () -> App.startUntil(Thread.State.WAITING, "reader",
                                                  () -> holdInLocal(REGISTRY.sessions)));
        App.serve();
    }
}
