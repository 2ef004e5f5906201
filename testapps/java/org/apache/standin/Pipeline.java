package org.apache.standin;

/** A stand-in for a web framework: more layers than a table of a profile has rows. */
public final class Pipeline {
    private Pipeline() {}

    public static void serve(Runnable handler) { accept(handler); }

    private static void accept(Runnable handler) { decode(handler); }
    private static void decode(Runnable handler) { parse(handler); }
    private static void parse(Runnable handler) { trace(handler); }
    private static void trace(Runnable handler) { meter(handler); }
    private static void meter(Runnable handler) { limit(handler); }
    private static void limit(Runnable handler) { route(handler); }
    private static void route(Runnable handler) { authenticate(handler); }
    private static void authenticate(Runnable handler) { authorize(handler); }
    private static void authorize(Runnable handler) { openSession(handler); }
    private static void openSession(Runnable handler) { localize(handler); }
    private static void localize(Runnable handler) { negotiate(handler); }
    private static void negotiate(Runnable handler) { cache(handler); }
    private static void cache(Runnable handler) { compress(handler); }
    private static void compress(Runnable handler) { validate(handler); }
    private static void validate(Runnable handler) { bind(handler); }
    private static void bind(Runnable handler) { convert(handler); }
    private static void convert(Runnable handler) { begin(handler); }
    private static void begin(Runnable handler) { retry(handler); }
    private static void retry(Runnable handler) { intercept(handler); }
    private static void intercept(Runnable handler) { advise(handler); }
    private static void advise(Runnable handler) { proxy(handler); }
    private static void proxy(Runnable handler) { resolve(handler); }
    private static void resolve(Runnable handler) { adapt(handler); }
    private static void adapt(Runnable handler) { dispatch(handler); }
    private static void dispatch(Runnable handler) { invoke(handler); }
    private static void invoke(Runnable handler) { handler.run(); }
}
