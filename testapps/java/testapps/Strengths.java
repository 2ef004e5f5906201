package testapps;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;

/**
 * Objects whose strongest path, which the name of their class tells, is not their shortest. It
 * needs java.lang.ref opened to it, and no collection but its own.
 */
public final class Strengths {
    static final class Strong {}

    static final class Soft {}

    static final class Weak {}

    static final class Final {}

    static final class Phantom {}

    static final class Unreachable {}

    static final class Triplet {}

    static final class Crowd {}

    static final class SoftLoader extends ClassLoader {}

    static final class WeakLoader extends ClassLoader {}

    static final class Link {
        final Object next;

        Link(Object next) {
            this.next = next;
        }
    }

    static final class Finalizable {
        Object held;

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            held = null;
        }
    }

    /** It waits in the collector's list of pending references. */
    static final class Pending extends WeakReference<Object> {
        Pending() {
            super(new Object(), QUEUE);
        }
    }

    private static final int FAR = 30;
    private static final int PENDING = 8;
    private static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    private static final Object[] SHELF = new Object[20];
    private static int shelved;

    private Strengths() {}

    private static void shelve(Object object) {
        SHELF[shelved++] = object;
    }

    private static Object farFrom(Object object) {
        for (int i = 0; i < FAR; i++) {
            object = new Link(object);
        }
        return object;
    }

    /** The Reference Handler then cannot get past the first reference of that queue. */
    private static void lockQueue() throws Exception {
        Field field = ReferenceQueue.class.getDeclaredField("lock");
        field.setAccessible(true);
        Object lock = field.get(QUEUE);
        if (lock instanceof Lock) {
            ((Lock) lock).lock();
        }
        synchronized (lock) {
            App.parkForever();
        }
    }

    private static boolean isHandlerEnqueuing() {
        for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
            for (StackTraceElement frame : stack) {
                if (frame.getMethodName().equals("enqueue")) {
                    return true;
                }
            }
        }
        return false;
    }

    private static void leavePending() {
        App.startUntil(Thread.State.WAITING, "queue-locker", Strengths::lockQueue);
        Reference<?>[] pending = new Reference<?>[PENDING];
        for (int i = 0; i < PENDING; i++) {
            pending[i] = new Pending();
        }
        shelve(farFrom(pending));
        System.gc();
        App.await(Strengths::isHandlerEnqueuing);
    }

    private static void build() {
        leavePending();
        Object strong = new Strong();
        shelve(farFrom(strong));
        shelve(new SoftReference<>(strong));
        for (Object soft : new Object[] {new Soft(), new SoftLoader()}) {
            shelve(farFrom(new SoftReference<>(soft)));
            shelve(new WeakReference<>(soft));
        }
        for (Object weak : new Object[] {new Weak(), new WeakLoader()}) {
            shelve(farFrom(new WeakReference<>(weak)));
            shelve(new PhantomReference<>(weak, QUEUE));
        }
        Object finalized = new Final();
        new Finalizable().held = farFrom(finalized);
        shelve(new PhantomReference<>(finalized, QUEUE));
        shelve(new PhantomReference<>(new Phantom(), QUEUE));
        shelve(new Object[] {new Triplet(), new Triplet(), new Triplet()});
        new Triplet();
        new Unreachable();
    }

    private static Object gatherCrowd() {
        Object[] crowd = new Object[100_010];
        for (int i = 0; i < crowd.length; i++) {
            crowd[i] = new Crowd();
        }
        shelve(crowd);
        shelve(farFrom(Crowd.class));
        return crowd.length;
    }

    public static void main(String[] args) throws Exception {
        App.start("builder", Strengths::build).join();
        App.command("crowd", Strengths::gatherCrowd);
        App.serve();
    }
}
