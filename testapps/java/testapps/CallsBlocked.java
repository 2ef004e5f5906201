package testapps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/** Threads that each wait in one system call, most of them halfway through it. */
final class CallsBlocked {
    private abstract static class Call {
        Thread thread;
        volatile boolean isReleased;
        volatile boolean wasWhole;

        abstract boolean perform() throws IOException;

        abstract int callerId();

        abstract void release() throws IOException;

        abstract void close() throws IOException;
    }

    private static final class InC extends Call {
        private final long handle;
        private final boolean isAttached;

        InC(int kind, boolean isAttached) {
            this.handle = CallsInC.open(kind);
            this.isAttached = isAttached;
        }

        @Override
        boolean perform() {
            return CallsInC.perform(handle, isAttached);
        }

        @Override
        int callerId() {
            return CallsInC.callerOf(handle);
        }

        @Override
        void release() {
            CallsInC.release(handle);
        }

        @Override
        void close() {
            CallsInC.close(handle);
        }
    }

    private interface Sender {
        long sendTo(SocketChannel socket) throws IOException;
    }

    private static final class ToSlowReader extends Call {
        private final Loopback sockets = new Loopback(32 << 10);
        private final Sender sender;
        private volatile int callerId;

        ToSlowReader(Sender sender) throws IOException {
            this.sender = sender;
        }

        @Override
        boolean perform() throws IOException {
            try (SocketChannel socket = sockets.near) {
                callerId = CallsInC.threadId();
                return sender.sendTo(socket) == Calls.MESSAGE_SIZE;
            }
        }

        @Override
        int callerId() {
            return callerId;
        }

        @Override
        void release() throws IOException {
            sockets.drain();
        }

        @Override
        void close() throws IOException {
            sockets.far.close();
        }
    }

    private final List<Call> calls = new ArrayList<>();

    /** Returns once all of them wait. */
    CallsBlocked(ByteBuffer message, FileChannel file) throws IOException {
        start("java-write", new ToSlowReader(socket -> socket.write(message.duplicate())));
        start("java-transfer",
                new ToSlowReader(socket -> file.transferTo(0, Calls.MESSAGE_SIZE, socket)));
        for (int kind = 0; CallsInC.nameOf(kind) != null; kind++) {
            start("jni-" + CallsInC.nameOf(kind), new InC(kind, true));
            start("pthread-" + CallsInC.nameOf(kind), new InC(kind, false));
        }
        for (Call call : calls) {
            App.await(() -> CallsInC.isInCall(call.callerId()) || !call.thread.isAlive());
        }
    }

    private void start(String name, Call call) {
        calls.add(call);
        call.thread = App.start(name, () -> call.wasWhole = call.perform() && call.isReleased);
    }

    String threadIds() {
        StringBuilder ids = new StringBuilder();
        for (Call call : calls) {
            ids.append(call.thread.getName()).append('=').append(call.callerId()).append(' ');
        }
        return ids.toString();
    }

    /** Lets each call finish, and names those that failed, fell short or did not wait. */
    List<String> finish() throws IOException, InterruptedException {
        List<String> harmed = new ArrayList<>();
        for (Call call : calls) {
            call.isReleased = true;
            call.release();
            call.thread.join();
            call.close();
            if (!call.wasWhole) {
                harmed.add(call.thread.getName());
            }
        }
        return harmed;
    }
}
