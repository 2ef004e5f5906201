package testapps;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AccessLogValve;

/**
 * Usage: Shop DATABASE_PORT. Tomcat with its default 200 workers, on a port of the loopback address
 * that "port" tells. Its servlet borrows from HikariCP's default ten connections to a {@link
 * Database}.
 *
 * <p>/hello, /orders and /prices are quick. /report is a query that takes an hour, and /refresh
 * makes that query inside the monitor that /prices needs.
 */
public final class Shop extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final long HOUR_MILLIS = TimeUnit.HOURS.toMillis(1);
    private static final HikariDataSource POOL = new HikariDataSource();
    private static final Prices PRICES = new Prices();

    private static final class Prices {
        private long lookups;

        synchronized long lookUp() {
            return ++lookups;
        }

        synchronized long refresh() throws SQLException {
            return report();
        }
    }

    private static long query(String sql) throws SQLException {
        try (Connection connection = POOL.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    private static long report() throws SQLException {
        return query("CALL SLEEP(" + HOUR_MILLIS + ")");
    }

    private static long answer(String path) throws SQLException {
        switch (path) {
            case "/orders":
                return query("SELECT COUNT(*) FROM orders WHERE id > RAND() * 100");
            case "/prices":
                return PRICES.lookUp();
            case "/report":
                return report();
            case "/refresh":
                return PRICES.refresh();
            default:
                return 0;
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            response.getWriter().println(answer(request.getRequestURI()));
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
    }

    private static void connect(String port) throws SQLException {
        POOL.setJdbcUrl("jdbc:h2:tcp://127.0.0.1:" + port + "/mem:shop");
        POOL.setConnectionTimeout(HOUR_MILLIS);
        try (Connection connection = POOL.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE orders AS SELECT x AS id FROM SYSTEM_RANGE(1, 100)");
            statement.execute("CREATE ALIAS SLEEP FOR 'java.lang.Thread.sleep(long)'");
        }
        App.await(() ->
                POOL.getHikariPoolMXBean().getIdleConnections() == POOL.getMaximumPoolSize());
    }

    public static void main(String[] args) throws Exception {
        connect(args[0]);
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        AccessLogValve log = new AccessLogValve();
        log.setPattern("common");
        tomcat.getHost().getPipeline().addValve(log);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new Shop()).addMapping("/*");
        tomcat.start();
        App.start("await", tomcat.getServer()::await);
        App.command("port", tomcat.getConnector()::getLocalPort);
        App.serve();
    }
}
