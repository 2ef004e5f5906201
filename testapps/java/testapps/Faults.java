package testapps;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Crashes on command, in a thread named "crasher". The arguments are a library, which is built from
 * plugins/faults.c or plugins/throwing.cpp, and the function of it that the commands call.
 */
public final class Faults {
    private static final int ENTRIES = 500;
    private static String library;
    private static String function;
    private static int[] missing;

    private Faults() {}

    public static void main(String[] args) throws Exception {
        library = args[0];
        function = args[1];
        crashOn("call", Faults::callPlugin);
        crashOn("call-then-use-null", () -> {
            callPlugin();
            useNull();
        });
        crashOn("call-when-virtual", () -> {
            Runnable call = Faults::callPlugin;
            Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
            ((Thread) start.invoke(null, call)).join();
        });
        crashOn("call-when-deep", Faults::descend);
        crashOn("call-after-copying", () -> {
            callPlugin();
            Files.write(Paths.get(library), Files.readAllBytes(Paths.get(library)));
            callPlugin();
        });
        crashOn("empty-jar", () -> {
            try (ZipFile jar = openNewJar()) {
                new FileOutputStream("plugin.jar").close();
                jar.getEntry("item400");
            }
        });
        App.serve();
    }

    private static void crashOn(String command, App.Body action) {
        App.command(command, () -> {
            App.start("crasher", action).join();
            return "still alive";
        });
    }

    private static void callPlugin() {
        Plugins.call(library, function);
    }

    private static int useNull() {
        try {
            return missing.length;
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    /** Calls the plugin with as little stack left as the JVM allows. */
    private static void descend() {
        if (missing == null) {
            missing = new int[0];
            Plugins.call(library, "nothing");
        }
        try {
            descend();
        } catch (StackOverflowError full) {
            callPlugin();
        }
    }

    private static ZipFile openNewJar() throws IOException {
        try (OutputStream file = new FileOutputStream("plugin.jar");
                ZipOutputStream zip = new ZipOutputStream(file)) {
            for (int i = 0; i < ENTRIES; i++) {
                zip.putNextEntry(new ZipEntry("item" + i));
            }
        }
        return new ZipFile("plugin.jar");
    }
}
