package testapps;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * What every app shares. An app starts its threads, prints "ready", answers each line of its input
 * with one line, and exits when its input closes.
 */
final class App {
    interface Body {
        void run() throws Throwable;
    }

    interface Starter {
        Thread start(String name, Body body);
    }

    private static final Map<String, Callable<Object>> COMMANDS = new HashMap<>();

    private App() {}

    /** A failure ends the app, so that no test looks at a half-built scene. */
    static Runnable orExit(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Throwable failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
    }

    static Thread start(String name, Body body) {
        Thread thread = new Thread(orExit(body), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread startUntil(Thread.State state, String name, Body body) {
        Thread thread = start(name, body);
        await(() -> thread.getState() == state);
        return thread;
    }

    static void startUntilBlockedInC(String name, Body body) {
        int before = Native.blockedThreads();
        start(name, body);
        await(() -> Native.blockedThreads() > before);
    }

    /** It does not park, which would make park() hot at a moment left to chance. */
    static void await(BooleanSupplier condition) {
        try {
            while (!condition.getAsBoolean()) {
                Thread.sleep(1);
            }
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }

    static void command(String name, Callable<Object> answer) {
        COMMANDS.put(name, answer);
    }

    static void serve() throws Exception {
        command("ping", () -> "pong");
        command("gc", () -> {
            System.gc();
            return "collected";
        });
        BufferedReader input =
                new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        reply("ready");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            reply(COMMANDS.get(line).call());
        }
        Runtime.getRuntime().halt(0);
    }

    private static void reply(Object answer) throws IOException {
        System.out.write((answer + "\n").getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }
}
