package testapps;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A Netty server with two event loops. The scene chooses its handler. */
public final class Gateway {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final EventLoopGroup WORKERS = new NioEventLoopGroup(2);
    private static final AtomicLong FAILURES = new AtomicLong();
    private static boolean faulty;
    private static int backend;

    private Gateway() {}

    static void answer(ChannelHandlerContext context) {
        context.writeAndFlush(context.alloc().buffer(1).writeByte('\n'));
        Chores.DONE.incrementAndGet();
    }

    /** Waits on the event loop for a task that is queued on the same loop. */
    static final class SessionHandler extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request)
                throws InterruptedException {
            if (faulty) {
                awaitSession(context);
            }
            context.executor().execute(() -> answer(context));
        }

        private void awaitSession(ChannelHandlerContext context) throws InterruptedException {
            CountDownLatch loaded = new CountDownLatch(1);
            context.executor().execute(loaded::countDown);
            loaded.await();
        }
    }

    /** Makes a blocking call on the event loop. Whether it returns is up to the backend. */
    static final class TokenHandler extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request)
                throws IOException {
            checkToken();
            answer(context);
        }

        private void checkToken() throws IOException {
            try (Socket socket = new Socket(LOOPBACK, backend)) {
                socket.getOutputStream().write('\n');
                socket.getInputStream().read();
            }
        }
    }

    static final class UploadHandler extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
            ByteBuf packet = context.alloc().directBuffer(256 << 10).writeZero(256 << 10);
            answer(context);
            if (!faulty) {
                packet.release();
            }
        }
    }

    static final class FeedHandler extends ChannelInboundHandlerAdapter {
        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.executor().scheduleWithFixedDelay(
                    () -> publish(context), 0, 2, TimeUnit.MILLISECONDS);
        }

        private void publish(ChannelHandlerContext context) {
            try {
                if (faulty || context.channel().isWritable()) {
                    context.writeAndFlush(
                            context.alloc().directBuffer(64 << 10).writeZero(64 << 10));
                }
                Chores.DONE.incrementAndGet();
            } catch (OutOfMemoryError full) {
                FAILURES.incrementAndGet();
            }
        }
    }

    /** Goes round for ever if a read ends between the CR and the LF. */
    static final class LineDecoder extends ByteToMessageDecoder {
        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
            while (in.isReadable()) {
                if (in.getByte(in.readerIndex()) != '\r') {
                    in.skipBytes(1);
                } else if (in.readableBytes() >= 2) {
                    in.skipBytes(2);
                    answer(context);
                } else if (!faulty) {
                    return;
                }
            }
        }
    }

    /** Opens a connection to the backend for each request. */
    static final class RelayHandler extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
            new Bootstrap()
                    .group(faulty ? new NioEventLoopGroup(1) : WORKERS)
                    .channel(NioSocketChannel.class)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(LOOPBACK, backend)
                    .addListener(ChannelFutureListener.CLOSE)
                    .addListener(connected -> answer(context));
        }
    }

    static final class EchoHandler extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
            answer(context);
        }
    }

    static final class FailureHandler extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
            System.err.println(failure);
            FAILURES.incrementAndGet();
            context.close();
        }
    }

    private static ChannelHandler handler(String scene) {
        switch (scene) {
            case "session":
                return new SessionHandler();
            case "token":
                return new TokenHandler();
            case "upload":
                return new UploadHandler();
            case "feed":
                return new FeedHandler();
            case "lines":
                return new LineDecoder();
            case "relay":
                return new RelayHandler();
            default:
                return new EchoHandler();
        }
    }

    public static void main(String[] args) throws Exception {
        faulty = Chores.isFaulty(args);
        backend = Integer.parseInt(args[2]);
        ServerBootstrap server = new ServerBootstrap();
        server.group(new NioEventLoopGroup(1), WORKERS).channel(NioServerSocketChannel.class);
        // With half closure it is for the handler to close, and none does.
        server.childOption(ChannelOption.ALLOW_HALF_CLOSURE, faulty && args[0].equals("echo"));
        server.childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(handler(args[0]), new FailureHandler());
            }
        });
        Channel listener = server.bind(LOOPBACK, 0).sync().channel();
        App.command("port", () -> ((InetSocketAddress) listener.localAddress()).getPort());
        App.command("failures", FAILURES::get);
        Chores.serve();
    }
}
