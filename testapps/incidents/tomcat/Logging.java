package testapps;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.log4j.Appender;
import org.apache.log4j.AsyncAppender;
import org.apache.log4j.ConsoleAppender;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;
import org.apache.log4j.WriterAppender;
import org.apache.log4j.spi.LoggingEvent;

/** The pages of {@link Store} that log through log4j. */
final class Logging {
    private static final PatternLayout LAYOUT = new PatternLayout("%d %p [%t] %m%n");
    private static final Logger CONSOLE = logger("console", new ConsoleAppender(LAYOUT));
    private static final Logger SHIPPED = logger("shipped", new CollectorAppender());
    private static final Logger AUDIT =
            logger("audit", new WriterAppender(LAYOUT, java.io.Writer.nullWriter()));
    private static final Logger QUEUED = logger("queued", asynchronous());
    private static final AtomicInteger REQUESTS = new AtomicInteger();
    private static final CountDownLatch BOTH = new CountDownLatch(2);
    private static final Account ACCOUNT = new Account();

    private static final class CollectorAppender extends WriterAppender {
        @Override
        public void append(LoggingEvent event) {
            try {
                Pages.callPartner("/log");
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    /** Its destination is away for a moment, and it logs that. */
    private static final class ForwardingAppender extends WriterAppender {
        private boolean hasFailed;

        @Override
        public void append(LoggingEvent event) {
            if (!hasFailed) {
                hasFailed = true;
                App.await(() -> REQUESTS.get() > AsyncAppender.DEFAULT_BUFFER_SIZE + 20);
                (Store.faulty ? QUEUED : AUDIT).error("could not forward an event");
            }
        }
    }

    private static final class Account {
        private long balance;

        synchronized long deposit() {
            if (Store.faulty) {
                Store.meet(BOTH);
            }
            AUDIT.info("deposit");
            return ++balance;
        }

        synchronized long balance() {
            return balance;
        }

        @Override
        public String toString() {
            if (Store.faulty) {
                Store.meet(BOTH);
            }
            return "account with " + balance();
        }
    }

    private Logging() {}

    private static Logger logger(String name, Appender appender) {
        Logger logger = Logger.getLogger(name);
        logger.setLevel(name.equals("shipped") && !Store.faulty ? Level.INFO : Level.DEBUG);
        logger.addAppender(appender);
        return logger;
    }

    private static Appender asynchronous() {
        AsyncAppender queue = new AsyncAppender();
        queue.addAppender(new ForwardingAppender());
        return queue;
    }

    static String toConsole() {
        CONSOLE.info("request with headers " + "x".repeat(600));
        return "logged";
    }

    static String toCollector() {
        SHIPPED.debug("entering the page");
        return "logged";
    }

    /** log4j calls toString() while it holds the logger. */
    static long describeOrDeposit() {
        if (REQUESTS.incrementAndGet() % 2 == 0) {
            return ACCOUNT.deposit();
        }
        AUDIT.info(Store.faulty ? ACCOUNT : ACCOUNT.toString());
        return 0;
    }

    static String throughQueue() {
        REQUESTS.incrementAndGet();
        QUEUED.info("request");
        return "logged";
    }
}
