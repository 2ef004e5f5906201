package testapps;

import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** Small services that lose their processor time to a loop, the compiler or a quota. */
public final class Drags {
    private static final Map<Integer, String> CHILD_STATE = new HashMap<>();
    private static final List<IntUnaryOperator> QUERIES = new ArrayList<>();

    private Drags() {}

    /** Leaves the cycle that a race between two resizes can leave, without waiting for luck. */
    private static void tangle() throws ReflectiveOperationException {
        Object node = CHILD_STATE.entrySet().iterator().next();
        Field next = node.getClass().getDeclaredField("next");
        next.setAccessible(true);
        next.set(node, node);
    }

    private static void restoreChildState() {
        Chores.result = CHILD_STATE.get(16);
    }

    /** Stands for generated code: each loader's copy is compiled anew. */
    public static final class Query implements IntUnaryOperator {
        @Override
        public int applyAsInt(int row) {
            String text = new StringBuilder().append(row).append(':').append(row * 31L).toString();
            return text.substring(1).toUpperCase().indexOf("7") + text.hashCode();
        }
    }

    private static void addQuery() throws ReflectiveOperationException {
        URL[] path = {Query.class.getProtectionDomain().getCodeSource().getLocation()};
        Class<?> copy = new URLClassLoader(path, null).loadClass(Query.class.getName());
        IntUnaryOperator query = (IntUnaryOperator) copy.getConstructor().newInstance();
        QUERIES.add(query);
        for (int row = 0; row < 400; row++) {
            query.applyAsInt(row);
        }
    }

    private static void runQueries() {
        for (IntUnaryOperator query : QUERIES) {
            Chores.result = query.applyAsInt(7);
        }
    }

    /** Each new type of value takes a branch that the compiled code has left out. */
    private static int serializeField(int type, int value) {
        int size = value;
        size += type == 1 ? value / 3 : 0;
        size += type == 2 ? value / 5 : 0;
        size += type == 3 ? value / 7 : 0;
        size += type == 4 ? value / 9 : 0;
        return size;
    }

    private static void serializeBatch(int type) {
        int size = 0;
        for (int value = 0; value < 100_000; value++) {
            size += serializeField(type, value);
        }
        Chores.result = size;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "map":
                CHILD_STATE.put(0, "row");
                if (Chores.isFaulty(args)) {
                    tangle();
                }
                Chores.repeat("request", 3, 5, Drags::restoreChildState);
                break;
            case "queries":
                for (int i = 0; i < 2000; i++) {
                    addQuery();
                }
                Chores.repeat("query", 1, 50, Drags::runQueries);
                break;
            case "serializer":
                for (int type = 0; type < 4; type++) {
                    serializeBatch(type);
                }
                Chores.repeat("writer", 1, 20, () -> serializeBatch(4));
                break;
            default:
                Chores.repeat("search", 4, 50, () -> Chores.result = Chores.compute(3_000_000));
        }
        Chores.serve();
    }
}
