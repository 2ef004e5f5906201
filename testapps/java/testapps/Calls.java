package testapps;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Makes system calls that an interrupt would cut short, and checks their results. "block", "work",
 * "spin" and "critical" start threads. "finish" ends them, and names one for each call that was
 * harmed. "visit" and "leave" do the same for a thread that keeps attaching.
 */
public final class Calls {
    static final int MESSAGE_SIZE = 1 << 20;
    private static final int COPY_SIZE = 8 * MESSAGE_SIZE;
    private static final int TIMEOUT_MILLIS = 100;
    private static final int ENOUGH_TO_COMPILE = 20_000;

    private static final ByteBuffer MESSAGE = ByteBuffer.allocateDirect(MESSAGE_SIZE);
    private static final Queue<String> HARMED = new ConcurrentLinkedQueue<>();
    private static final AtomicLong CHECKED = new AtomicLong();
    private static final List<Thread> WORKERS = new ArrayList<>();
    private static volatile boolean isFinishing;
    private static volatile long thought;
    private static int spinners; // one that has been joined may still be listed
    private static CallsBlocked blocked;

    private Calls() {}

    public static void main(String[] args) throws Exception {
        FileChannel original = FileChannel.open(Paths.get("original"), CREATE, READ, WRITE);
        FileChannel copy = FileChannel.open(Paths.get("copy"), CREATE, WRITE);
        while (original.size() < COPY_SIZE) {
            original.write(MESSAGE.duplicate());
        }
        AtomicLong polls = keepTimingOut("poller", () -> CallsInC.poll(TIMEOUT_MILLIS));
        AtomicLong sleeps = keepTimingOut("sleeper", () -> CallsInC.sleep(TIMEOUT_MILLIS));
        Loopback messages = drained("message-reader");
        Loopback thoughts = drained("thought-reader");

        App.command("timeouts", () -> polls + " " + sleeps);
        App.command("block", () -> (blocked = new CallsBlocked(MESSAGE, original)).threadIds());
        App.command("work", () -> {
            repeat("copier",
                    () -> original.transferTo(0, COPY_SIZE, copy.position(0)) == COPY_SIZE);
            repeat("messenger", () -> send(messages));
            repeat("thinker", () -> {
                think();
                return send(thoughts);
            });
            return "working";
        });
        App.command("spin", () -> {
            Thread spinner = App.start("spinner-" + ++spinners, Calls::spinInC);
            WORKERS.add(spinner);
            App.await(CallsInC::isSpinning);
            return spinner.getName();
        });
        App.command("visit", CallsInC::startVisitor);
        App.command("leave", CallsInC::endVisitor);
        App.command("critical", () -> {
            for (int i = 0; i < ENOUGH_TO_COMPILE; i++) {
                CallsInC.randomize(0);
            }
            repeat("randomizer", () -> CallsInC.randomize(MESSAGE_SIZE));
            return "working";
        });
        App.command("checked", CHECKED::get);
        App.command("finish", Calls::finish);
        App.serve();
    }

    private static void check(boolean isWhole) {
        CHECKED.incrementAndGet();
        if (!isWhole) {
            HARMED.add(Thread.currentThread().getName());
        }
    }

    /** These calls may be interrupted, but must neither fail nor end early. */
    private static AtomicLong keepTimingOut(String name, Callable<Boolean> call) {
        AtomicLong count = new AtomicLong();
        App.start(name, () -> {
            while (true) {
                long began = System.nanoTime();
                check(call.call() && System.nanoTime() - began >= TIMEOUT_MILLIS * 1_000_000L);
                count.incrementAndGet();
            }
        });
        return count;
    }

    /** Returns after the first round. */
    private static void repeat(String name, Callable<Boolean> call) {
        AtomicLong rounds = new AtomicLong();
        WORKERS.add(App.start(name, () -> {
            for (; !isFinishing; rounds.incrementAndGet()) {
                check(call.call());
            }
        }));
        App.await(() -> rounds.get() > 0);
    }

    private static Loopback drained(String reader) throws IOException {
        Loopback sockets = new Loopback(MESSAGE_SIZE / 4);
        App.start(reader, sockets::drain);
        return sockets;
    }

    private static boolean send(Loopback sockets) throws IOException {
        return sockets.near.write(MESSAGE.duplicate()) == MESSAGE_SIZE;
    }

    private static void think() {
        for (long began = System.nanoTime(); System.nanoTime() - began < 1_000_000;) {
            for (int i = 0; i < 1000; i++) {
                thought += i;
            }
        }
    }

    private static void spinInC() {
        CallsInC.spin();
    }

    private static String finish() throws Exception {
        isFinishing = true;
        CallsInC.stopSpinning();
        for (Thread worker : WORKERS) {
            worker.join();
        }
        WORKERS.clear();
        isFinishing = false;
        List<String> harmed = blocked == null ? new ArrayList<>() : blocked.finish();
        blocked = null;
        while (!HARMED.isEmpty()) {
            harmed.add(HARMED.remove());
        }
        return String.join(" ", harmed);
    }
}
