package testapps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * Threads that come back from a call in which they could not be stopped. "returner" serves one
 * connection: for an 'a' it adds a Parcel to a list and answers, and for an 's' it spins in Java
 * until "rest". "select" starts a thread that adds one every millisecond, and "spin" one that
 * stays in C. The argument is the number of other objects, which make a walk take a while.
 */
public final class Returning {
    static final class Parcel {
        final Parcel earlier;

        Parcel(Parcel earlier) {
            this.earlier = earlier;
        }
    }

    private static volatile Parcel latest;
    private static volatile boolean isResting;
    private static Object[] ballast;

    private Returning() {}

    public static void main(String[] args) throws Exception {
        ballast = new Object[Integer.parseInt(args[0])];
        for (int i = 0; i < ballast.length; i++) {
            ballast[i] = new int[] {i};
        }
        ServerSocketChannel server = Loopback.listen();
        App.start("returner", () -> serve(server.accept()));
        App.command("port", () -> server.socket().getLocalPort());
        App.command("rest", () -> isResting = true);
        App.command("select", () -> App.start("selector", Returning::select).getName());
        App.command("spin", () -> {
            App.start("spinner", CallsInC::spin);
            App.await(CallsInC::isSpinning);
            return "spinning";
        });
        App.serve();
    }

    private static void serve(SocketChannel client) throws IOException {
        ByteBuffer request = ByteBuffer.allocateDirect(1);
        for (; client.read(request) > 0; request.clear()) {
            if (request.get(0) == 's') {
                spinInJava();
            } else {
                latest = new Parcel(latest);
            }
            request.flip();
            client.write(request);
        }
    }

    private static void spinInJava() {
        while (!isResting) {
            continue;
        }
    }

    private static void select() throws IOException {
        try (Selector selector = Selector.open()) {
            while (true) {
                selector.select(1);
                latest = new Parcel(latest);
            }
        }
    }
}
