package testapps;

/** Text that cannot be printed as it is, in each place that the debugger shows text from. */
public final class Escapes {
    private static final String LATIN = "nul\0 \"quoted\" back\\n 'single'\n";

    final String latin = new String(LATIN.toCharArray());
    final String wide = "\u20ac" + latin;
    final char[] letters = {'\'', '\\', '"', '\0'};

    private Escapes() {}

    public static void main(String[] args) throws Exception {
        Escapes self = new Escapes();
        System.setProperty("escapes\0\\", self.latin);
        App.startUntil(Thread.State.WAITING, "nul\0name", () -> self.stay(LATIN, '\'', '\\'));
        App.serve();
    }

    private void stay(String text, char quote, char backslash) {
        App.parkForever();
    }
}
