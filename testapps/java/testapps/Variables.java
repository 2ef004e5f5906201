package testapps;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/**
 * The scenes of ExhibitLocals, on virtual threads where there are any, and more: native wrappers, a
 * class without a table of locals, and on command threads that run. It needs the flags of Exhibits.
 */
public final class Variables {
    private Variables() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        boolean hasVirtual = Double.valueOf(System.getProperty("java.specification.version")) >= 21;
        ExhibitLocals.startAll(hasVirtual ? Virtuals::start : App::start);

        Variables self = new Variables();
        App.startUntilBlockedInC("receiver", () -> ExhibitLocals.interpretedDrive(
                ExhibitLocals.CALLS_FOR_C2,
                left -> self.blockOnReceiver(left, new String("given"), null)));
        App.startUntilBlockedInC("many", () -> ExhibitLocals.interpretedDrive(
                ExhibitLocals.CALLS_FOR_C2, left -> blockWithMany(new String("first"), left, 1, 2,
                        3, new String("middle"), 4, 5, new String("last"))));

        Consumer<Runnable> unnamed = withoutTables();
        App.startUntil(Thread.State.WAITING, "unnamed", () -> unnamed.accept(App::parkForever));

        App.command("run", () -> ExhibitRunners.start(hasVirtual));
        Garbage.offerCommand();
        App.serve();
    }

    private native void blockOnReceiver(int left, String text, Object nothing);

    /** On both architectures, its last argument is passed on the stack. */
    private static native void blockWithMany(String first, int left, long a, long b, long c,
            String middle, long d, long e, String last);

    /** The VM ignores an attribute whose name it does not know. */
    @SuppressWarnings("unchecked")
    private static Consumer<Runnable> withoutTables()
            throws IOException, ReflectiveOperationException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream input = Variables.class.getResourceAsStream("Variables$Unnamed.class")) {
            for (int next = input.read(); next >= 0; next = input.read()) {
                file.write(next);
            }
        }
        byte[] bytes = file.toString("ISO-8859-1").replace("LocalVariableT", "LocalVariableX")
                .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> loaded = new ClassLoader() {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define();
        return (Consumer<Runnable>) loaded.getConstructor().newInstance();
    }

    public static final class Unnamed implements Consumer<Runnable> {
        @Override
        public void accept(Runnable stay) {
            slots(stay, true, 'x', -5L, "before");
        }

        private void slots(Runnable stay, boolean flag, char letter, long wide, String replaced) {
            replaced = "after";
            {
                String early = "early";
                early.length();
            }
            double reused = 2.5;
            switch (letter) {
                case 'a': case 'x': case '~':
                    reused += 1;
                    break;
                default:
                    reused = 0;
            }
            float single = 0.75f;
            if (flag) {
                Object stale = new Object();
                stale.hashCode();
            } else {
                int other = letter;
                wide += other;
            }
            stay.run();
        }
    }
}
