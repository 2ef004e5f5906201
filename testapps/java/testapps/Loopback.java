package testapps;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Both ends of a connection, whose buffers are of about the given size. */
final class Loopback {
    final SocketChannel near;
    final SocketChannel far;

    Loopback(int room) throws IOException {
        try (ServerSocketChannel server = listen()) {
            server.setOption(StandardSocketOptions.SO_RCVBUF, room);
            near = SocketChannel.open(server.getLocalAddress());
            near.setOption(StandardSocketOptions.SO_SNDBUF, room);
            far = server.accept();
        }
    }

    static ServerSocketChannel listen() throws IOException {
        return ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    /** Until the near end is closed. */
    void drain() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(64 << 10);
        while (far.read(bytes) >= 0) {
            bytes.clear();
        }
    }
}
