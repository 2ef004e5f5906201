package testapps;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Optional;

/** Downcalls to qsort, which makes upcalls. It needs JDK 21, whose API it reaches by reflection. */
final class WorkForeign implements App.Body {
    private static final long COUNT = 8;
    private final Object linker = call("Linker", null, "nativeLinker");
    private final Object noOptions = Array.newInstance(type("Linker$Option"), 0);
    private final MethodHandle sort = downcall("qsort", "INT", 4);
    private final long elements = (long) downcall("calloc", "LONG", 2).invokeExact(COUNT, 8L);
    private final long comparator;

    WorkForeign() throws Throwable {
        MethodHandle compare = MethodHandles.lookup().findStatic(WorkForeign.class, "compare",
                MethodType.methodType(int.class, long.class, long.class));
        Object stub = call("Linker", linker, "upcallStub", compare, descriptor("INT", 2),
                call("Arena", null, "global"), noOptions);
        comparator = (Long) call("MemorySegment", stub, "address");
    }

    @Override
    public void run() throws Throwable {
        Workloads.sink = (int) sort.invokeExact(elements, COUNT, 8L, comparator);
    }

    static long measureString(long address) {
        try {
            return (long) new WorkForeign().downcall("strlen", "LONG", 1).invokeExact(address);
        } catch (Throwable failure) {
            throw new IllegalStateException(failure);
        }
    }

    static int compare(long left, long right) {
        return Long.compare(left, right);
    }

    private MethodHandle downcall(String name, String result, int longs) throws Exception {
        Object symbol = ((Optional<?>) call("SymbolLookup",
                call("Linker", linker, "defaultLookup"), "find", name)).get();
        return (MethodHandle) call("Linker", linker, "downcallHandle", symbol,
                descriptor(result, longs), noOptions);
    }

    private static Object descriptor(String result, int longs) throws Exception {
        Object arguments = Array.newInstance(type("MemoryLayout"), longs);
        for (int i = 0; i < longs; i++) {
            Array.set(arguments, i, type("ValueLayout").getField("JAVA_LONG").get(null));
        }
        return call("FunctionDescriptor", null, "of",
                type("ValueLayout").getField("JAVA_" + result).get(null), arguments);
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + name);
    }

    private static Object call(String type, Object receiver, String name, Object... arguments)
            throws Exception {
        for (Method method : type(type).getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(receiver, arguments);
            }
        }
        throw new NoSuchMethodException(name);
    }
}
