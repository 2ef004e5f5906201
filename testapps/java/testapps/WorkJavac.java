package testapps;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.OutputStream;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles the folder that the property "sources" names, and keeps nothing. */
final class WorkJavac implements App.Body {
    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
    private final File[] sources = new File(System.getProperty("sources")).listFiles();

    private final JavaFileManager discarding = new ForwardingJavaFileManager<JavaFileManager>(files) {
        @Override
        public JavaFileObject getJavaFileForOutput(Location location, String name,
                JavaFileObject.Kind kind, FileObject sibling) {
            return new ForwardingJavaFileObject<JavaFileObject>((JavaFileObject) sibling) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream();
                }
            };
        }
    };

    @Override
    public void run() {
        if (!compiler.getTask(null, discarding, null, null, null,
                files.getJavaFileObjects(sources)).call()) {
            throw new AssertionError("the sources do not compile");
        }
    }
}
