import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.visualvm.lib.jfluid.heap.FieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.GCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectArrayInstance;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectFieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.PrimitiveArrayInstance;
import org.graalvm.visualvm.lib.jfluid.heap.ThreadObjectGCRoot;

/** DescribeHeap FILE: what VisualVM's library reads in a dump of testapps.Retained. */
public final class DescribeHeap {
    private DescribeHeap() {}

    private static String expand(Instance object) {
        if (object == null) {
            return "null";
        }
        if (object instanceof PrimitiveArrayInstance array) {
            return object.getJavaClass().getName() + array.getLength() + "#" + array.getValues().hashCode();
        }
        List<String> parts = new ArrayList<>();
        if (object instanceof ObjectArrayInstance array) {
            parts.add("length=" + array.getLength());
            array.getValues().stream().limit(20).forEach(each -> parts.add(expand(each)));
            return parts.toString();
        }
        for (FieldValue field : object.getFieldValues()) {
            parts.add(field.getField().getName() + "="
                    + (field instanceof ObjectFieldValue link ? expand(link.getInstance()) : field.getValue()));
        }
        parts.sort(null);
        return parts.toString();
    }

    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (JavaClass type : heap.getAllClasses()) {
            System.out.println("count " + type.getName() + " " + type.getInstancesCount());
        }
        JavaClass values = heap.getJavaClassByName("testapps.Retained$Values");
        System.out.println("values " + expand((Instance) values.getValueOfStaticField("anchor")));
        System.out.println("properties " + new java.util.TreeMap<>(heap.getSystemProperties()).hashCode());
        for (GCRoot root : heap.getGCRoots()) {
            Instance object = root.getInstance();
            if (root instanceof ThreadObjectGCRoot thread && thread.getStackTrace() != null) {
                System.out.println("stack " + List.of(thread.getStackTrace()));
            } else if (object != null && object.getJavaClass().getName().contains("Retained$In")) {
                System.out.println("root " + object.getJavaClass().getName() + " " + root.getKind());
            }
        }
        Instance last = heap.getJavaClassByName("testapps.Retained$AtEnd").getInstances().get(0);
        System.out.println("nearest " + last.getNearestGCRootPointer().getJavaClass().getName());
    }
}
