package testapps;

final class ExhibitClasses {
    private ExhibitClasses() {}

    static void start() throws Exception {}
}
