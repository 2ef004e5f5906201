package testapps;

final class ExhibitCode {
    private ExhibitCode() {}

    static void start() throws Exception {}
}
