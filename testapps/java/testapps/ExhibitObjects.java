package testapps;

/** An object of each shape. The thread "objects" locks the specimen, and then this class. */
final class ExhibitObjects {
    static long counter = 1L << 40;
    static String motto = "static text";

    private ExhibitObjects() {}

    static class Base {
        private final int shadowed = Integer.parseInt("-1");
        byte small = -2;
    }

    static final class Specimen extends Base {
        int shadowed = 7;
        boolean flag = true;
        char letter = 'x';
        short medium = -300;
        long large = Long.MIN_VALUE;
        float single = 1.5f;
        double real = -1.0e10;
        String text = "plain";
        String wide = "\u20ac \u001b[31m\n";
        Object nothing;
        Object self = this;
        int[] numbers = {10, -20, 30};
        long[] none = {};
        Object[] mixed = {"first", null, new int[2][0]};
        byte[] big = new byte[300_000];
    }

    static void start() throws Exception {
        Specimen specimen = new Specimen();
        App.startUntil(Thread.State.WAITING, "objects", () -> {
            synchronized (specimen) {
                synchronized (ExhibitObjects.class) {
                    App.parkForever();
                }
            }
        });
    }
}
