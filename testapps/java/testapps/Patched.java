package testapps;

/** Parked, after an agent has patched every library and so split its mappings. */
public final class Patched {
    private Patched() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        if (!patchLibraries()) {
            throw new IllegalStateException("mprotect failed");
        }
        Parked.main(args);
    }

    private static native boolean patchLibraries();
}
