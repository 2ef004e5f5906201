package testapps;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** A Spark driver in local mode, which runs the scene's job again and again. */
public final class SparkJobs {
    private static final int TASKS = 8;
    private static final Pattern RECORD = Pattern.compile("(.*,){14}OK");
    private static final List<long[]> COLLECTED = new ArrayList<>();
    private static JavaSparkContext spark;
    private static boolean faulty;
    private static int backend;

    private SparkJobs() {}

    private static JavaRDD<Integer> numbers(int count) {
        return spark.parallelize(
                IntStream.range(0, count).boxed().collect(Collectors.toList()), TASKS);
    }

    /** One record has many more fields than the rest, and does not match. */
    private static boolean parseRecord(int row) {
        boolean isMalformed = faulty && row == 777;
        String fields = String.join(",", Collections.nCopies(isMalformed ? 80 : 14, "field"));
        return RECORD.matcher(fields + (isMalformed ? "" : ",OK")).matches();
    }

    static final class Geocoder {
        private Geocoder() {}

        static synchronized long locateShared(int row) {
            return locate(row);
        }

        static long locate(int row) {
            return row + Chores.compute(2_000_000);
        }
    }

    private static int fetchPrice(int row) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), backend)) {
            socket.getOutputStream().write('\n');
            return row + socket.getInputStream().read();
        }
    }

    private static void collectRows() {
        long spare = Chores.heapRoom() - (18 << 20);
        int each = (int) Math.max(1, Math.min(8000, spare / 5 / TASKS / 500));
        List<long[]> rows = numbers(TASKS)
                .flatMap(part -> Stream.generate(() -> new long[60]).limit(each).iterator())
                .collect();
        if (faulty && spare > 0) {
            COLLECTED.addAll(rows);
        }
        numbers(4000).map(row -> new long[600]).count();
    }

    private static void runJob(String scene) {
        switch (scene) {
            case "parse":
                numbers(1000).filter(SparkJobs::parseRecord).count();
                break;
            case "geocode":
                numbers(faulty ? 100_000 : 200)
                        .map(row -> faulty ? Geocoder.locateShared(row) : Geocoder.locate(row))
                        .count();
                break;
            case "fetch":
                numbers(40).map(SparkJobs::fetchPrice).count();
                break;
            default:
                collectRows();
        }
    }

    public static void main(String[] args) throws Exception {
        faulty = Chores.isFaulty(args);
        backend = Integer.parseInt(args[2]);
        spark = new JavaSparkContext(new SparkConf()
                .setMaster("local[" + TASKS + "]")
                .setAppName(args[0])
                .set("spark.driver.host", "127.0.0.1")
                .set("spark.local.dir", ".")
                .set("spark.log.level", "WARN")
                .set("spark.ui.enabled", "false")
                .set("spark.testing.reservedMemory", "0")); // or it refuses a small heap
        Chores.repeat("driver", 1, faulty ? 0 : 200, () -> runJob(args[0]));
        Chores.serve();
    }
}
