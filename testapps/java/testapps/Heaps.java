package testapps;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.lang.reflect.Constructor;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A heap with all that a walk can stumble over: huge arrays, half-used TLABs, stack chunks, and
 * between old objects the dead ones of a class that was unloaded.
 */
public final class Heaps {
    static final class Old {
        Object neighbour;
    }

    static final class Young {
        long first;
        byte second;
    }

    public static final class Doomed {
        long[] padding = new long[1];
    }

    private static final ConcurrentLinkedQueue<Object> KEPT = new ConcurrentLinkedQueue<>();

    private Heaps() {}

    private static void addNeighbours(Old[] olds) throws Exception {
        URL[] path = {Heaps.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Constructor<?> doomed = loader.loadClass("testapps.Heaps$Doomed").getConstructor();
            for (int i = 0; i < 10; i++) {
                olds[i * 100].neighbour = doomed.newInstance();
            }
        }
    }

    private static void unloadAmongOldObjects() throws Exception {
        Old[] olds = new Old[5000];
        for (int i = 0; i < olds.length; i++) {
            olds[i] = new Old();
        }
        KEPT.add(olds);
        addNeighbours(olds);
        System.gc();
        for (Old old : olds) {
            old.neighbour = null;
        }
        System.gc();
    }

    private static void parkWithYoungObjects() {
        for (int i = 0; i < 100; i++) {
            KEPT.add(new Young());
        }
        App.parkForever();
    }

    private static void parkVirtualThread() throws Exception {
        Thread thread;
        try {
            Runnable body = App::parkForever;
            thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, body);
        } catch (ReflectiveOperationException tooOld) {
            return;
        }
        KEPT.add(thread);
        App.await(() -> thread.getState() == Thread.State.WAITING);
    }

    private static String pools() {
        StringBuilder text = new StringBuilder();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getUsage();
            text.append(pool.getName()).append(',').append(usage.getUsed()).append(',')
                    .append(usage.getCommitted()).append(';');
        }
        return text.toString();
    }

    public static void main(String[] args) throws Exception {
        KEPT.add(new Old[600_000]);
        KEPT.add(new Young[70_000]);
        unloadAmongOldObjects();
        parkVirtualThread();
        for (int i = 0; i < 3; i++) {
            App.startUntil(Thread.State.WAITING, "allocator-" + i, Heaps::parkWithYoungObjects);
        }
        App.command("pools", Heaps::pools);
        App.serve();
    }
}
