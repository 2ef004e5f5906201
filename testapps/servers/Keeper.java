package testapps;

import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;

/** Usage: Keeper ID SETTING=VALUE... One server of a ZooKeeper ensemble. */
public final class Keeper {
    private Keeper() {}

    public static void main(String[] args) throws Exception {
        System.setProperty("zookeeper.admin.enableServer", "false");
        Files.writeString(Path.of("myid"), args[0]);
        Properties settings = new Properties();
        settings.setProperty("dataDir", Path.of("").toAbsolutePath().toString());
        for (int i = 1; i < args.length; i++) {
            String[] setting = args[i].split("=", 2);
            settings.setProperty(setting[0], setting[1]);
        }
        try (Writer file = Files.newBufferedWriter(Path.of("zoo.cfg"))) {
            settings.store(file, null);
        }
        App.start("keeper", () -> QuorumPeerMain.main(new String[] {"./zoo.cfg"}));
        App.serve();
    }
}
