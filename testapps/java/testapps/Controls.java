package testapps;

/** Threads whose names would steer a terminal, and two of one name. test_cli.py lists them too. */
public final class Controls {
    private static final String[] NAMES = {
        "title \u001B]0;owned\u0007",
        "c1 \u009B31m del \u007F",
        "bidi \u202Etxt.exe\u2066",
        "return\rseparator\u2028",
        "emoji \uD83D\uDE80",
        "lone \uD83D surrogate",
        "percent %s%n",
        "it's \"quoted\"",
        "twin",
        "twin",
    };

    private Controls() {}

    public static void main(String[] args) throws Exception {
        for (String name : NAMES) {
            App.startUntil(Thread.State.WAITING, name, App::parkForever);
        }
        App.serve();
    }
}
