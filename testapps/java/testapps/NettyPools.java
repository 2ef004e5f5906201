package testapps;

import java.util.ArrayList;
import java.util.List;

/**
 * Direct memory in each copy of Netty whose package is an argument: 20 MiB from the default
 * allocator, and 6 from another. It is reached by reflection, since the package may be shaded.
 */
public final class NettyPools {
    private static final int MIB = 1 << 20;
    private static final List<Object> RESPONSES = new ArrayList<>(), UPLOADS = new ArrayList<>();
    private static final List<Object> RELEASED = new ArrayList<>();

    private NettyPools() {}

    public static void main(String[] args) throws Exception {
        for (String netty : args) {
            plant(netty);
        }
        App.command("direct", () -> Holders.pool("direct"));
        App.serve();
    }

    private static void plant(String netty) throws Exception {
        Class<?> pooled = Class.forName(netty + ".buffer.PooledByteBufAllocator");
        Object shared = pooled.getField("DEFAULT").get(null);
        Object own = pooled.getConstructor(boolean.class).newInstance(true);
        for (int i = 0; i < 20; i++) {
            RESPONSES.add(allocate(shared, MIB));
        }
        for (int i = 0; i < 3; i++) {
            UPLOADS.add(allocate(own, 2 * MIB));
        }
        Object released = allocate(shared, MIB);
        Class.forName(netty + ".util.ReferenceCounted").getMethod("release").invoke(released);
        RELEASED.add(released);

        App.command("default " + netty, () -> usedBy(shared));
        App.command("own " + netty, () -> usedBy(own));
        App.command("counted " + netty,
                () -> Class.forName(netty + ".util.internal.PlatformDependent")
                        .getMethod("usedDirectMemory").invoke(null));
        App.command("leak " + netty, () -> {
            RELEASED.clear(); // Netty uses such an object again
            for (int i = 0; i < 24; i++) {
                allocate(shared, MIB);
            }
            return "leaked";
        });
    }

    private static Object allocate(Object allocator, int size) throws Exception {
        return allocator.getClass().getMethod("directBuffer", int.class).invoke(allocator, size);
    }

    private static Object usedBy(Object allocator) throws Exception {
        Object metric = allocator.getClass().getMethod("metric").invoke(allocator);
        return metric.getClass().getMethod("usedDirectMemory").invoke(metric);
    }
}
