package testapps;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Classes that are not as javac left them: one with breakpoints, one that was redefined under a
 * thread, and those of the given folders, each with a loader of its own. It needs libtestapps.so as
 * an agent.
 */
final class Loaders {
    private static final List<Class<?>> KEPT = new ArrayList<>();

    private Loaders() {}

    /** A file may hold a class of any name. */
    private static final class FolderLoader extends ClassLoader {
        private final String folder;

        FolderLoader(String folder) {
            this.folder = folder;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                byte[] bytes = Files.readAllBytes(Paths.get(folder, name + ".class"));
                return defineClass(null, bytes, 0, bytes.length);
            } catch (IOException missing) {
                throw new ClassNotFoundException(name, missing);
            }
        }
    }

    static final class Former {
        static long answer(boolean stays) {
            LongSupplier part = () -> "former".length();
            if (stays) {
                App.parkForever();
            }
            return part.getAsLong() + 100_000;
        }

        public static void main(String[] args) {
            System.out.println(answer(false));
        }
    }

    static final class Latter {
        static long answer(boolean stays) {
            LongSupplier clock = System::nanoTime;
            LongSupplier part = () -> Long.parseLong("42");
            return clock == part ? 0 : Math.max(part.getAsLong(), 7) + 5_000_000_000L;
        }

        public static void main(String[] args) {
            System.out.println(answer(false));
        }
    }

    private static native void setBreakpoint(Method method, int bci);

    private static native void redefine(Class<?> type, byte[] classFile);

    private static void redefineUnderAThread() throws Exception {
        App.startUntil(Thread.State.WAITING, "obsolete", () -> Former.answer(true));
        byte[] latter = Files.readAllBytes(
                Paths.get(Loaders.class.getResource("Loaders$Latter.class").toURI()));
        redefine(Former.class, new String(latter, StandardCharsets.ISO_8859_1)
                .replace("Latter", "Former").getBytes(StandardCharsets.ISO_8859_1));
        Former.answer(false);
    }

    public static void main(String[] folders) throws Exception {
        Native.load();
        ExhibitClasses.start();
        for (Method method : ExhibitClasses.Specimen.class.getDeclaredMethods()) {
            if (method.getName().equals("interpretedFields")) {
                setBreakpoint(method, 0);
                setBreakpoint(method, 2);
            }
        }
        redefineUnderAThread();
        for (String folder : folders) {
            ClassLoader loader = new FolderLoader(folder);
            for (String file : new File(folder).list()) {
                Class<?> loaded = loader.loadClass(file.replace(".class", ""));
                KEPT.add(loaded);
                if (!file.startsWith("Unlinked")) {
                    loaded.getDeclaredMethods(); // which links it
                }
            }
        }
        App.serve();
    }
}
