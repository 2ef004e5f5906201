package testapps;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Ends in a fatal error of the VM, of the kind that a line on standard input names. */
public final class VmErrors {
    static final List<Object> KEPT = new ArrayList<>();
    static final Object[] PAIR = new Object[2];
    static Object ballast;
    static volatile long sink;

    static native void giveUp();

    static native void misuseJni();

    static native int passBadReference();

    /** Its C function jumps to that of JNI, and so leaves no frame. */
    static native int jumpToJni();

    /** The same, to memset. */
    static native void jumpToLibc(long address, long size);

    /** Writes `size` bytes of that value, whatever the array's length. */
    static native void fill(byte[] array, int value, int size);

    static native void copyToNull(byte[] array);

    /** From now on, the process can commit little more memory. */
    static native void forbidMappings();

    static final class Specimen {}

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void fillMetaspace() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = VmErrors.class.getResourceAsStream("VmErrors$Specimen.class")) {
            for (int next; (next = in.read()) >= 0; ) {
                bytes.write(next);
            }
        }
        while (true) {
            KEPT.add(new Loader().define(bytes.toByteArray()));
        }
    }

    /** Overwrites the header of the object that follows a byte[32]. */
    static void overrun(int objectsBefore, int value, int size) {
        fill(new byte[1], 0, 0); // linking allocates
        for (int i = 0; i < objectsBefore; i++) {
            ballast = new int[2];
        }
        byte[] array = new byte[32];
        long[] victim = new long[4];
        PAIR[0] = array;
        PAIR[1] = victim;
        fill(array, value, size);
    }

    static long mix(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum = sum * 31 + (i ^ sum >>> 7);
        }
        return sum;
    }

    static void obey(String[] words) throws IOException {
        switch (words[0]) {
            case "heap":
                while (true) {
                    KEPT.add(new byte[10_000]);
                }
            case "metaspace":
                fillMetaspace();
                break;
            case "array":
                ballast = new byte[Integer.MAX_VALUE];
                break;
            case "direct":
                while (true) {
                    KEPT.add(ByteBuffer.allocateDirect(1 << 20));
                }
            case "thread":
                new Thread(null, null, "too large", 1L << 60).start();
                break;
            case "mmap":
                forbidMappings();
                ballast = new byte[100 << 20];
                break;
            case "exception":
                sink = 1 / (words.length - 1);
                break;
            case "fatal":
                giveUp();
                break;
            case "misuse":
                misuseJni();
                break;
            case "bad-reference":
                passBadReference();
                break;
            case "jump-to-jni":
                jumpToJni();
                break;
            case "jump-to-libc":
                jumpToLibc(0xdead0, 8);
                break;
            case "downcall":
                WorkForeign.measureString(0xdead0);
                break;
            case "overrun":
                overrun(Integer.parseInt(words[1]), Integer.decode(words[2]),
                        Integer.parseInt(words[3]));
                while (words[4].equals("young")) {
                    ballast = new byte[1000];
                }
                System.gc();
                break;
            case "null":
                copyToNull(new byte[32]);
                break;
            case "calls":
                for (int i = 0; i < 100_000; i++) {
                    sink = mix(1);
                }
                break;
            case "loop":
                sink = mix(1_000_000);
                break;
            case "gc":
                System.gc();
                break;
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    public static void main(String[] args) throws IOException {
        System.loadLibrary("testapps");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null; ) {
            obey(line.split(" "));
            System.out.println("survived");
        }
    }
}
