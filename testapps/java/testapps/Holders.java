package testapps;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Known amounts of memory outside the heap. Each argument plants one kind. The FFM API and Unsafe
 * are reached by reflection, so that this compiles for JDK 8.
 */
public final class Holders {
    private static final int MIB = 1 << 20;

    static final class Codec {
        final Deflater deflater = new Deflater();
    }

    static final class Image {
        final long pixels;

        Image(long pixels) {
            this.pixels = pixels;
        }
    }

    static final class Plugin {}

    static final class PluginLoader extends ClassLoader {
        PluginLoader(byte[] code) {
            defineClass(null, code, 0, code.length);
        }
    }

    private static final List<ByteBuffer> FRAMES = new LinkedList<>();
    private static final Map<Integer, ByteBuffer> SLICES = new HashMap<>();
    private static final List<ByteBuffer> MAPPED = new ArrayList<>();
    private static final List<Inflater> INFLATERS = new ArrayList<>();
    private static final List<InputStream> ENTRIES = new ArrayList<>();
    private static final List<Codec> CODECS = new ArrayList<>();
    private static final List<Object> CONFINED = new ArrayList<>(), SHARED = new ArrayList<>();
    private static final List<Object> AUTO = new ArrayList<>(), GLOBAL = new ArrayList<>();
    private static final List<Object> FREED = new ArrayList<>();
    private static final List<Image> IMAGES = new ArrayList<>();
    private static final List<ClassLoader> PLUGINS = new ArrayList<>();
    private static volatile Object latest;

    private Holders() {}

    public static void main(String[] args) throws Exception {
        for (String kind : args) {
            Holders.class.getDeclaredMethod(kind).invoke(null);
        }
        App.command("direct", () -> pool("direct"));
        App.command("mapped", () -> pool("mapped"));
        App.command("drop", Holders::drop);
        App.serve();
    }

    static String pool(String name) {
        for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            if (pool.getName().equals(name)) {
                return pool.getCount() + " " + pool.getTotalCapacity();
            }
        }
        throw new IllegalArgumentException(name);
    }

    /** 20 MiB that are held whole, 8 only through three views each, and 2 that have been freed. */
    static void buffers() throws Exception {
        for (int i = 0; i < 20; i++) {
            FRAMES.add(ByteBuffer.allocateDirect(MIB));
        }
        for (int i = 0; i < 4; i++) {
            ByteBuffer whole = ByteBuffer.allocateDirect(2 * MIB);
            SLICES.put(3 * i, whole.slice());
            SLICES.put(3 * i + 1, whole.duplicate());
            SLICES.put(3 * i + 2, whole.slice().asReadOnlyBuffer());
        }
        ByteBuffer freed = ByteBuffer.allocateDirect(2 * MIB);
        FREED.add(freed);
        if (System.getProperty("java.version").startsWith("1.")) {
            Object cleaner =
                    Class.forName("sun.nio.ch.DirectBuffer").getMethod("cleaner").invoke(freed);
            cleaner.getClass().getMethod("clean").invoke(cleaner);
        } else {
            unsafe().getClass().getMethod("invokeCleaner", ByteBuffer.class)
                    .invoke(unsafe(), freed);
        }
        try (FileChannel file = open("mapped")) {
            for (int i = 0; i < 3; i++) {
                MAPPED.add(file.map(FileChannel.MapMode.READ_WRITE, 0, 5 * MIB));
            }
        }
    }

    private static FileChannel open(String name) throws Exception {
        Path path = Paths.get(name);
        return FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ,
                StandardOpenOption.WRITE);
    }

    /** 33 MiB that the next collection would free. */
    private static Object drop() {
        for (int i = 0; i < 33; i++) {
            latest = ByteBuffer.allocateDirect(MIB);
        }
        latest = null;
        return "dropped";
    }

    /** Each of four threads writes 9 MiB from the heap at once. */
    static void temporary() throws Exception {
        ByteBuffer page = ByteBuffer.allocate(9 * MIB);
        try (FileChannel file = open("written")) {
            for (int i = 0; i < 4; i++) {
                App.startUntil(Thread.State.WAITING, "writer-" + i, () -> {
                    file.write(page.duplicate(), 0);
                    App.parkForever();
                });
            }
        }
    }

    /** 40 Inflaters with a window and 60 without, 7 of a ZIP file, and 30 Deflaters. */
    static void streams() throws Exception {
        byte[] packed = new byte[100];
        Deflater packer = new Deflater();
        packer.setInput(new byte[1000]);
        packer.finish();
        packer.deflate(packed);
        packer.end();
        FREED.add(packer);
        for (int i = 0; i < 110; i++) {
            Inflater inflater = new Inflater();
            if (i < 40) {
                inflater.setInput(packed);
                inflater.inflate(new byte[10]);
            } else if (i >= 100) {
                inflater.end();
            }
            INFLATERS.add(inflater);
        }
        addCodecs(30);
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(Paths.get("a.zip")))) {
            zip.putNextEntry(new ZipEntry("entry"));
        }
        ZipFile archive = new ZipFile("a.zip");
        for (int i = 0; i < 7; i++) {
            ENTRIES.add(archive.getInputStream(archive.getEntry("entry")));
        }
    }

    static void manyStreams() {
        addCodecs(300);
    }

    private static void addCodecs(int count) {
        for (int i = 0; i < count; i++) {
            CODECS.add(new Codec());
        }
    }

    private static Object arena(String factory) throws Exception {
        return Class.forName("java.lang.foreign.Arena").getMethod(factory).invoke(null);
    }

    private static Object allocate(Object arena, long size) throws Exception {
        return Class.forName("java.lang.foreign.SegmentAllocator").getMethod("allocate", long.class)
                .invoke(arena, size);
    }

    /** Three segments in each kind of arena, of 1, 2, 3 and 4 MiB, and an arena that is closed. */
    static void arenas() throws Exception {
        Object confined = arena("ofConfined"), shared = arena("ofShared"), auto = arena("ofAuto");
        Object closed = arena("ofConfined");
        for (int i = 0; i < 3; i++) {
            CONFINED.add(allocate(confined, MIB));
            allocate(shared, 2 * MIB);
            AUTO.add(allocate(auto, 3 * MIB));
            Object global = allocate(arena("global"), 4 * MIB);
            GLOBAL.add(global);
            GLOBAL.add(Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("asSlice", long.class).invoke(global, 100));
            FREED.add(allocate(closed, MIB));
        }
        SHARED.add(shared);
        ((AutoCloseable) closed).close();
    }

    static void lostArenas() throws Exception {
        for (int i = 0; i < 5; i++) {
            allocate(arena("ofConfined"), 4 * MIB);
        }
    }

    private static Object unsafe() throws Exception {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return field.get(null);
    }

    static void images() throws Exception {
        Object unsafe = unsafe();
        for (int i = 0; i < 800; i++) {
            long pixels = (Long) unsafe.getClass().getMethod("allocateMemory", long.class)
                    .invoke(unsafe, 50_000);
            unsafe.getClass().getMethod("setMemory", long.class, long.class, byte.class)
                    .invoke(unsafe, pixels, 50_000, (byte) 1);
            IMAGES.add(new Image(pixels));
        }
    }

    static void loaders() throws Exception {
        addLoaders(50);
    }

    static void manyLoaders() throws Exception {
        addLoaders(5000);
    }

    private static void addLoaders(int count) throws Exception {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream in = Holders.class.getResourceAsStream("Holders$Plugin.class")) {
            for (int next; (next = in.read()) >= 0;) {
                code.write(next);
            }
        }
        for (int i = 0; i < count; i++) {
            PLUGINS.add(new PluginLoader(code.toByteArray()));
        }
    }

    /** Keeps objects moving, and the JDK's list of streams changing. */
    static void churn() {
        App.start("churner", () -> {
            while (true) {
                Inflater inflater = new Inflater();
                latest = new byte[10_000];
                inflater.end();
            }
        });
    }
}
