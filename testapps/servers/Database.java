package testapps;

import org.h2.tools.Server;

/** An H2 server in TCP mode, on a port of the loopback address that "port" tells. */
public final class Database {
    private Database() {}

    public static void main(String[] args) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        Server server = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
        App.command("port", server::getPort);
        App.serve();
    }
}
