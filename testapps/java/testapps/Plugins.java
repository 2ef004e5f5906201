package testapps;

/**
 * Runs functions of the libraries in testapps/plugins, each on a thread of its own. The arguments
 * are triples of thread name, library and function.
 */
public final class Plugins {
    static {
        Native.load();
    }

    private Plugins() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < args.length; i += 3) {
            String library = args[i + 1];
            String function = args[i + 2];
            App.start(args[i], () -> enter(library, function));
        }
        App.command("blocked", Native::blockedThreads);
        App.serve();
    }

    private static void enter(String library, String function) {
        call(library, function);
    }

    static native void call(String library, String function);
}
