package testapps;

import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The other pages of {@link Store}. */
final class Pages {
    private static final int WORKERS = 8;
    private static final ExecutorService TASKS = Executors.newFixedThreadPool(WORKERS);
    private static final CountDownLatch RUSH = new CountDownLatch(WORKERS);
    private static final AtomicInteger SIGNUPS = new AtomicInteger();
    private static final Pattern ADDRESS = Pattern.compile(
            Store.faulty ? "(\\w+\\.?){1,64}@[\\w.]+" : "[\\w.]{1,64}@[\\w.]+");
    static String partner;

    private Pages() {}

    static int callPartner(String path) throws IOException {
        try (InputStream body = URI.create(partner + path).toURL().openStream()) {
            return body.readAllBytes().length;
        }
    }

    static int fetchRates() throws IOException {
        return callPartner(Store.faulty ? "/silent" : "/rates");
    }

    static String visit(HttpSession session) {
        session.setAttribute("privileges", new long[64][64]);
        if (!Store.faulty) {
            session.invalidate();
        }
        return "welcome";
    }

    static long countUploads() throws IOException {
        Stream<Path> files = Files.list(Files.createDirectories(Path.of("uploads")));
        long count = files.count();
        if (!Store.faulty) {
            files.close();
        }
        return count;
    }

    /** Two visitors leave out the @. */
    static boolean validateAddress() {
        int visitor = SIGNUPS.incrementAndGet();
        boolean isTypo = visitor == 50 || visitor == 60;
        return ADDRESS.matcher(isTypo ? "customer_service_department_of_the_northern_region"
                                      : "ann@example.com").matches();
    }

    static int signReceipt() throws Exception {
        return MessageDigest.getInstance("SHA-256").digest(new byte[100_000]).length;
    }

    static int dashboard() {
        CompletableFuture<Integer> page = Store.faulty
                ? CompletableFuture.supplyAsync(() -> loadWidgets().join(), TASKS)
                : CompletableFuture.supplyAsync(Pages::loadWidgets, TASKS).thenCompose(it -> it);
        return page.join();
    }

    private static CompletableFuture<Integer> loadWidgets() {
        Store.meet(RUSH);
        return CompletableFuture.supplyAsync(() -> 1, TASKS);
    }
}
