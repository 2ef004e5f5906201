package testapps;

import java.lang.ref.SoftReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Objects that are each kept alive in one way alone, which the name of their class says. */
public final class Retained {
    static final class InInterpreted {}

    static final class InCompiled {}

    static final class AsOperand {}

    static final class InGlobal {}

    static final class InLocal {}

    static final class InChunk {}

    static final class InSoft {}

    static final class AtEnd {}

    /** It is both at the end of the chain, and in an array. */
    static final class Twice implements Cloneable {}

    static final class Dead {}

    static final class Link {
        Object next;
        Object spare;
    }

    static final class Finalizable {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            FINALIZING.countDown();
            App.parkForever();
        }
    }

    static class Base {
        int shadowed = 7;
        long mark = 0x1122334455667788L;
    }

    static final class Values extends Base {
        static double ratio = -0.25;
        static Object anchor = new Values();
        int shadowed = -2;
        boolean truth = true;
        byte tiny = -3;
        char letter = '\u20ac';
        short small = -300;
        float single = 1.5f;
        double pair = Math.PI;
        Object nothing;
        Object[] arrays = {new boolean[] {true, false}, new byte[] {-1, 2}, new char[] {'\u20ac'},
            new short[] {-2}, new int[] {-3, 4}, new long[] {-5}, new float[] {2.5f},
            new double[] {-6.5}, new int[0][], counting(300_000), new Object[140_000]};
    }

    /** Only an instance keeps its class, and so its loader, alive. */
    public static final class Leak {
        final int name = Needed.class.getName().length();
    }

    /** Only the VM knows that Leak's loader depends on this one's. */
    public static final class Needed {}

    static final class Loader extends URLClassLoader {
        Loader peer;

        Loader(Loader peer) {
            super(new URL[] {Retained.class.getProtectionDomain().getCodeSource().getLocation()}, null);
            this.peer = peer;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return peer != null && name.endsWith("Needed") ? peer.loadClass(name) : super.findClass(name);
        }
    }

    static final int LINKS = 2000;
    private static final CountDownLatch FINALIZING = new CountDownLatch(1);
    private static final ReentrantLock FREE = new ReentrantLock();
    private static Link chain;
    private static Object[] shelf = new Object[5];

    private Retained() {}

    private static int[] counting(int length) {
        int[] numbers = new int[length];
        for (int i = 0; i < length; i++) {
            numbers[i] = i;
        }
        return numbers;
    }

    private static native void holdInC(Class<?> global, Class<?> local);

    private static Object park(Object unused) {
        park();
        return unused;
    }

    private static void park() {
        App.parkForever();
    }

    private static void use(Object first, Object second) {
        shelf[0] = first;
    }

    private static void holdInterpreted() {
        Object kept = new InInterpreted();
        use(new AsOperand(), park(null));
        use(kept, null);
    }

    private static void holdCompiled(boolean parks) {
        Object kept = parks ? new InCompiled() : null;
        park(null);
        use(kept, null);
    }

    private static void holdInChunk() {
        Object kept = new InChunk();
        park();
        use(kept, null);
    }

    private static void holdLocks() {
        ReentrantLock[] locks = {new ReentrantLock(), new ReentrantLock(true)};
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        FREE.lock();
        FREE.unlock();
        locks[0].lock();
        locks[1].lock();
        shared.writeLock().lock();
        park();
        use(locks, shared);
    }

    private static void parkVirtualThread() throws Exception {
        Thread thread;
        try {
            Runnable body = Retained::holdInChunk;
            thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, body);
        } catch (ReflectiveOperationException tooOld) {
            return;
        }
        App.await(() -> thread.getState() == Thread.State.WAITING);
    }

    private static void buildChain() {
        chain = new Link();
        chain.next = new AtEnd();
        chain.spare = shelf[3] = new Twice();
        for (int i = 1; i < LINKS; i++) {
            Link first = new Link();
            first.next = chain;
            chain = first;
        }
    }

    /** One blocks the finalizer thread, and the rest stay in its queue. */
    private static void clogFinalizer() throws InterruptedException {
        for (int i = 0; i < 4; i++) {
            new Finalizable();
        }
        System.gc();
        FINALIZING.await();
    }

    private static void build() throws Exception {
        buildChain();
        use(Values.anchor, null);
        Loader leaked = new Loader(new Loader(null));
        shelf[2] = leaked.loadClass("testapps.Retained$Leak").getConstructor().newInstance();
        leaked.peer = null;
        App.startUntil(Thread.State.WAITING, "interpreted", Retained::holdInterpreted);
        Class.forName("testapps.Retained$InCompiled");
        App.startUntil(Thread.State.WAITING, "compiled", () -> holdCompiled(true));
        App.startUntil(Thread.State.WAITING, "in-c", () -> holdInC(InGlobal.class, InLocal.class));
        App.startUntil(Thread.State.WAITING, "locker", Retained::holdLocks);
        parkVirtualThread();
        clogFinalizer();
        shelf[1] = new SoftReference<>(new InSoft());
        new Loader(null).loadClass("testapps.Retained$Leak");
        new Dead();
    }

    public static void main(String[] args) throws Exception {
        Native.load();
        App.start("builder", Retained::build).join();
        App.command("huge-array", () -> (shelf[4] = new long[(1 << 29) + 1000]) != null);
        App.serve();
    }
}
