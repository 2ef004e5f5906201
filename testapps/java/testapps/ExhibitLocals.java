package testapps;

final class ExhibitLocals {
    private ExhibitLocals() {}

    static void start() throws Exception {}
}
