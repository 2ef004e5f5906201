package testapps;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/**
 * Usage: Registry HOST:PORT faulty|healthy. A client of a {@link Keeper}, whose six workers read a
 * node. "rounds" counts their reads, and each other command begins an incident.
 */
public final class Registry {
    private static final int SESSION_MILLIS = 60_000;
    private static final AtomicLong ROUNDS = new AtomicLong();
    private static ZooKeeper session;
    private static boolean faulty;

    private Registry() {}

    private static CompletableFuture<byte[]> readRacks() {
        CompletableFuture<byte[]> racks = new CompletableFuture<>();
        session.getData("/racks", false, (code, path, context, data, stat) -> racks.complete(data),
                null);
        return racks;
    }

    private static void work() throws Exception {
        while (true) {
            session.exists("/racks", false);
            readRacks().get();
            ROUNDS.incrementAndGet();
            Thread.sleep(50);
        }
    }

    private static void onMembersChanged(WatchedEvent event) {
        CompletableFuture<byte[]> racks = readRacks();
        if (faulty) {
            racks.join();
        }
    }

    private static String create(String path, int size, CreateMode mode) throws Exception {
        return session.create(path, new byte[size], ZooDefs.Ids.OPEN_ACL_UNSAFE, mode);
    }

    private static String addMember() throws Exception {
        session.exists("/member", Registry::onMembersChanged);
        return create("/member", 0, CreateMode.EPHEMERAL);
    }

    private static String runJobs() throws Exception {
        String batch = create("/jobs-", 0, CreateMode.PERSISTENT_SEQUENTIAL);
        for (int i = 0; i < 200; i++) {
            session.create(batch + "/" + i, new byte[8000], ZooDefs.Ids.OPEN_ACL_UNSAFE,
                    CreateMode.PERSISTENT, (code, path, context, name) -> {}, null);
            if (!faulty) {
                session.delete(batch + "/" + i, -1, (code, path, context) -> {}, null);
            }
        }
        session.exists(batch, false); // it is answered after them all
        return "done";
    }

    private static String verify(String server) throws InterruptedException {
        try {
            ZooKeeper own = new ZooKeeper(server, SESSION_MILLIS, event -> {});
            own.exists("/racks", false);
            if (!faulty) {
                own.close();
            }
            return "verified";
        } catch (IOException | KeeperException failure) {
            return failure.toString();
        }
    }

    public static void main(String[] args) throws Exception {
        faulty = args[1].equals("faulty");
        session = new ZooKeeper(args[0], SESSION_MILLIS, event -> {});
        create("/racks", 100, CreateMode.PERSISTENT);
        for (int i = 0; i < 6; i++) {
            App.start("worker-" + i, Registry::work);
        }
        App.command("rounds", ROUNDS::get);
        App.command("member", Registry::addMember);
        App.command("jobs", Registry::runJobs);
        App.command("verify", () -> verify(args[0]));
        App.serve();
    }
}
