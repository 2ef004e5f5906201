package testapps;

final class ExhibitObjects {
    private ExhibitObjects() {}

    static void start() throws Exception {}
}
