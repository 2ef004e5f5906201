package testapps;

import java.io.IOException;
import java.io.Serializable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

/** Every bytecode that the VM rewrites, and every attribute of a Java 8 class file. */
final class ExhibitClasses {
    private ExhibitClasses() {}

    @Retention(RetentionPolicy.RUNTIME)
    @interface Marked {
        String value() default "unmarked";
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Typed {}

    interface Shape {
        int sides();

        default int corners() {
            return sides();
        }

        static int none() {
            return 0;
        }
    }

    @Marked("class")
    static final class Specimen<@Typed T extends Comparable<T>> implements Shape, Serializable {
        private static final long serialVersionUID = 1234567890123L;
        static final String GREETING = "nul \0, \u00e9, \ud83d\ude00 and half \ud83d";

        @Marked("field") volatile int count = 3;
        transient @Typed List<T> items = new ArrayList<>();
        boolean flag;
        byte tiny;
        char letter;
        short small;
        long large;
        float single;
        double precise;

        @Override
        public int sides() {
            return count;
        }

        double interpretedFields(int a, int b, int c, int d, char[] text) {
            flag = !flag;
            tiny += 100;
            letter += text[d];
            small += 1000;
            large += 5000000000L;
            single += 1.5e-5f;
            precise += 0.1;
            int e = d;
            count = d + e + 100000;
            return single + precise + tiny + letter + small + large + items.size();
        }

        @Marked("method")
        @Typed int interpretedBranches(@Marked("parameter") int key) throws IOException {
            int[][] grid = new int[2][3];
            Object row = new long[1];
            switch (key) {
                case 1: key += 1000; break;
                case 2: key -= 2; break;
                case 3: key = grid.length; break;
                default: break;
            }
            switch (key) {
                case -7: return 1;
                case 1001: return 2;
                default: break;
            }
            switch (key) {
                case 0: case 100: case 2000: case 30000: case 400000: case 5000000: return 3;
                default: break;
            }
            try {
                return row instanceof String ? 4 : ((String[]) row).length;
            } catch (ClassCastException e) {
                return Specimen.class.getSimpleName().length() + GREETING.length();
            } finally {
                count++;
            }
        }

        int interpretedCalls(T item) throws Throwable {
            List<T> copy = new ArrayList<>(items);
            copy.add(item);
            IntSupplier first = () -> copy.size(), second = this::sides;
            Shape anonymous = new Shape() {
                @Override
                public int sides() {
                    return 5;
                }
            };
            MethodHandle length = MethodHandles.lookup().findVirtual(
                String.class, "length", MethodType.methodType(int.class));
            return first.getAsInt() + second.getAsInt() + anonymous.corners() + Shape.none()
                + Shape.super.corners() + (int) length.invokeExact("four");
        }

        static int overloaded(int value) {
            return value;
        }

        static int overloaded(String... values) {
            return values.length;
        }
    }

    private static String exercise() throws Throwable {
        Specimen<String> specimen = new Specimen<>();
        StringBuilder results = new StringBuilder();
        for (int key = 0; key < 5; key++) {
            results.append(specimen.interpretedFields(0, 0, 0, 1, new char[] {'a', 'b'}))
                .append(' ').append(specimen.interpretedBranches(key))
                .append(' ').append(specimen.interpretedCalls("item")).append('\n');
        }
        return results.toString();
    }

    private static void interpretedNothing() {}

    /** Its compiled code has a record of a monitor. */
    private static void outlinedLocking(Object lock) {
        synchronized (lock) {
            interpretedNothing();
        }
    }

    static void start() throws Exception {
        for (int i = 0; i < ExhibitLocals.CALLS_FOR_C1; i++) {
            outlinedLocking(Specimen.class);
        }
        try {
            exercise();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        Class.forName(Marked.class.getName());
        Class.forName(Typed.class.getName());
    }

    /** Prints what copies of these classes must print too. */
    public static void main(String[] args) throws Throwable {
        System.out.println(exercise() + Arrays.hashCode(Specimen.GREETING.toCharArray()));
        System.out.println(Specimen.class.getAnnotation(Marked.class).value());
        System.out.println(Specimen.class.getDeclaredField("items").getGenericType());
    }
}
