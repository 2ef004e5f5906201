package testapps;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/**
 * Usage: KeeperClients HOST:PORT... Keeps two sessions with each {@link Keeper}. After "load", each
 * session has two threads that create, watch, change and delete nodes. "rounds" counts those.
 */
public final class KeeperClients {
    private static final int SESSION_MILLIS = 40_000;
    private static final int THINKING_MILLIS = 20;
    private static final AtomicLong ROUNDS = new AtomicLong();

    private KeeperClients() {}

    private static void work(ZooKeeper session) throws Exception {
        while (true) {
            String node = session.create("/node-", new byte[100], ZooDefs.Ids.OPEN_ACL_UNSAFE,
                    CreateMode.EPHEMERAL_SEQUENTIAL);
            session.getData(node, true, null);
            session.setData(node, new byte[200], -1);
            session.getChildren("/", false);
            session.delete(node, -1);
            ROUNDS.incrementAndGet();
            Thread.sleep(THINKING_MILLIS);
        }
    }

    public static void main(String[] args) throws Exception {
        List<ZooKeeper> sessions = new ArrayList<>();
        for (int i = 0; i < 2 * args.length; i++) {
            sessions.add(new ZooKeeper(args[i / 2], SESSION_MILLIS, event -> {}));
        }
        App.await(() -> sessions.stream().allMatch(each -> each.getState().isConnected()));
        App.command("load", () -> {
            for (int i = 0; i < 2 * sessions.size(); i++) {
                ZooKeeper session = sessions.get(i / 2);
                App.start("client-" + i, () -> work(session));
            }
            return "loading";
        });
        App.command("rounds", ROUNDS::get);
        App.serve();
    }
}
