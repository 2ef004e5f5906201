package testapps;

/**
 * One idle JVM with all that the clhsdb commands are tested on. Its flags go by a method's name:
 * interpreted* is never compiled, inlined* is always inlined, and outlined* never is.
 */
public final class Exhibits {
    private Exhibits() {}

    public static void main(String[] args) throws Exception {
        ExhibitClasses.start();
        ExhibitCode.start();
        ExhibitLocals.start();
        ExhibitObjects.start();
        ExhibitSettings.start();
        App.serve();
    }
}
