package testapps;

final class ExhibitSettings {
    private ExhibitSettings() {}

    static void start() throws Exception {}
}
