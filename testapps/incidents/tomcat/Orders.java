package testapps;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** The pages of {@link Store} that use the database. */
final class Orders {
    private static final int CONNECTIONS = 10;
    private static final HikariDataSource POOL = new HikariDataSource();
    private static final CountDownLatch RUSH = new CountDownLatch(CONNECTIONS);
    private static final AtomicInteger LOOKUPS = new AtomicInteger();
    private static final Sequence INVOICES = new Sequence();
    private static Connection importer;

    private static final class Sequence {
        synchronized long next(Connection callers) throws SQLException {
            if (!Store.faulty) {
                return run(callers, "CALL NEXT VALUE FOR invoices");
            }
            try (Connection own = POOL.getConnection()) {
                return run(own, "CALL NEXT VALUE FOR invoices");
            }
        }
    }

    private Orders() {}

    static void connect(String port) throws SQLException {
        POOL.setJdbcUrl("jdbc:h2:tcp://127.0.0.1:" + port + "/mem:store;LOCK_TIMEOUT=50000");
        POOL.setMaximumPoolSize(CONNECTIONS);
        try (Connection connection = POOL.getConnection()) {
            run(connection, "CREATE TABLE stock(id INT PRIMARY KEY, amount INT)"
                    + " AS SELECT x, 1000000 FROM SYSTEM_RANGE(0, 99)");
            run(connection, "CREATE SEQUENCE invoices");
            run(connection, "CREATE ALIAS SLEEP FOR 'java.lang.Thread.sleep(long)'");
        }
        App.await(() -> POOL.getHikariPoolMXBean().getIdleConnections() == CONNECTIONS);
    }

    private static long run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return statement.getUpdateCount();
            }
            ResultSet rows = statement.getResultSet();
            return rows.next() ? rows.getLong(1) : -1;
        }
    }

    /** One coupon in six is unknown, and that path forgets the connection. */
    static long findCoupon() throws SQLException {
        Connection connection = POOL.getConnection();
        int id = LOOKUPS.incrementAndGet() % 6 - 1;
        long found = run(connection, "SELECT amount FROM stock WHERE id = " + id);
        if (found < 0 && Store.faulty) {
            return 0;
        }
        connection.close();
        return found;
    }

    static long placeOrder() throws SQLException {
        try (Connection connection = POOL.getConnection()) {
            Store.meet(RUSH);
            return Store.faulty ? auditInNewTransaction() : run(connection, "CALL 1");
        }
    }

    private static long auditInNewTransaction() throws SQLException {
        try (Connection connection = POOL.getConnection()) {
            return run(connection, "CALL 1");
        }
    }

    static long nextInvoice() throws SQLException {
        try (Connection connection = POOL.getConnection()) {
            Store.meet(RUSH);
            return INVOICES.next(connection);
        }
    }

    /** The database sleeps in the place of a scan, which would take this machine's processors. */
    static long salesReport() throws SQLException {
        try (Connection connection = POOL.getConnection()) {
            return run(connection, "CALL SLEEP(" + (Store.faulty ? 4000 : 1) + ")");
        }
    }

    static long importStock() throws SQLException {
        importer = POOL.getConnection();
        importer.setAutoCommit(false);
        long rows = run(importer, "UPDATE stock SET amount = amount + 1");
        if (!Store.faulty) {
            importer.commit();
            importer.close();
        }
        return rows;
    }

    static long reserveStock() throws SQLException {
        try (Connection connection = POOL.getConnection()) {
            int id = LOOKUPS.incrementAndGet() % 100;
            return run(connection, "UPDATE stock SET amount = amount - 1 WHERE id = " + id);
        }
    }
}
