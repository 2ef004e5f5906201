import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** RetainedSizes FILE PATTERN: the instances and their sizes by VisualVM's library, for each class that matches. */
public final class RetainedSizes {
    private RetainedSizes() {}

    public static void main(String[] args) throws Exception {
        for (JavaClass type : HeapFactory.createHeap(new File(args[0])).getJavaClassesByRegExp(args[1])) {
            long shallow = 0;
            long retained = 0;
            for (Instance object : type.getInstances()) {
                shallow += object.getSize();
                retained += object.getRetainedSize();
            }
            System.out.println(type.getName() + " " + type.getInstancesCount() + " " + shallow + " " + retained);
        }
    }
}
