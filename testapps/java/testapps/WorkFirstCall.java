package testapps;

/** Makes the first call into a class after a collection, when ZGC has yet to mend its mirror. */
final class WorkFirstCall implements App.Body {
    private static final class Callee {
        static void call() {}
    }

    @Override
    public void run() {
        System.gc();
        Callee.call();
    }
}
