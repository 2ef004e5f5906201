import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Arrays;
import java.util.List;

/** The attributes that class files gained up to Java 17. A test compiles it with each later JDK. */
public final class Modern {
    private Modern() {}

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.RECORD_COMPONENT, ElementType.TYPE_USE})
    @interface Noted {}

    sealed interface Figure permits Pair, Nothing {}

    record Pair<T>(@Noted int size, List<T> items) implements Figure {
        private static int secret = 7;
    }

    record Nothing() implements Figure {}

    /** Prints what copies of these classes must print too. */
    public static void main(String[] args) {
        System.out.println(new Pair<>(Pair.secret, List.of("item")) + " " + new Nothing());
        System.out.println(Arrays.toString(Figure.class.getPermittedSubclasses()));
        for (var component : Pair.class.getRecordComponents()) {
            System.out.println(component.getGenericType() + " " + component.getAnnotations().length);
        }
    }
}
