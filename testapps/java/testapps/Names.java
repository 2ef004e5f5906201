package testapps;

/** Threads in every state, and threads with awkward names. tests/harness/apps.py lists them too. */
public final class Names {
    private static final String[] AWKWARD = {
        "emoji \uD83D\uDE80 rocket",
        "latin-1 caf\u00E9",
        "utf-16 \u7EBF\u7A0B",
        "quotes \"double\" 'single' back\\slash",
        "line\nbreak\ttab",
        "escape \u001B[31mred\u001B[0m",
        "semi;colon",
        "cut in the mi\u7EBFdle",
        "a name that is much longer than the fifteen bytes which the kernel keeps",
    };

    private Names() {}

    public static void main(String[] args) throws Exception {
        States.startAll();
        for (String name : AWKWARD) {
            // A copy is young, so a collection moves it.
            App.startUntil(Thread.State.WAITING, new String(name.toCharArray()), App::parkForever);
        }
        App.startUntil(Thread.State.WAITING, "before-renaming", App::parkForever).setName("renamed");
        App.serve();
    }
}
