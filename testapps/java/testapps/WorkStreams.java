package testapps;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Streams, lambdas, reflection, and method handles that are not constant and so need linkers. */
final class WorkStreams implements App.Body {
    private final Animal[] animals = Animal.oneOfEach();
    private final MethodHandle[] handles;
    private final Method reflected = WorkStreams.class.getDeclaredMethod("weigh", Animal.class);

    WorkStreams() throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType toInt = MethodType.methodType(int.class);
        handles = new MethodHandle[] {
            lookup.unreflect(reflected),
            lookup.findVirtual(Animal.class, "weight", toInt),
            lookup.findVirtual(Legged.class, "legs", toInt).asType(
                    toInt.appendParameterTypes(Animal.class)),
        };
    }

    static int weigh(Animal animal) {
        return animal.weight() + 1;
    }

    @Override
    public void run() throws Throwable {
        Workloads.sink = IntStream.range(0, 100).filter(i -> i % 3 != 0).mapToObj(i -> "n" + i * 37)
                .sorted(Comparator.comparing(String::length).thenComparing(String::hashCode))
                .collect(Collectors.groupingBy(text -> text.charAt(1), Collectors.joining(",")));
        int total = 0;
        for (int i = 0; i < 900; i++) {
            total += (int) handles[i % 3].invokeExact(animals[i / 3 % 3]);
        }
        Workloads.sink = total + (Integer) reflected.invoke(null, animals[total % 3]);
    }
}
