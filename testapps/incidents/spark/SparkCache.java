package testapps;

import java.util.List;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A large real JVM for the benchmarks: a Spark driver that has run SQL and cached its rows. */
public final class SparkCache {
    private static final String ORDERS = "select id, concat('customer-', id % 250000) as customer,"
            + " sha1(string(id)) as reference, id % 97 * 1.5 as price from range(1500000)";
    private static JavaPairRDD<String, Iterable<Row>> byCustomer;
    private static List<Row> totals;

    private SparkCache() {}

    public static void main(String[] args) throws Exception {
        SparkSession spark = SparkSession.builder()
                                     .master("local[8]")
                                     .config("spark.driver.host", "127.0.0.1")
                                     .config("spark.local.dir", ".")
                                     .config("spark.log.level", "WARN")
                                     .config("spark.ui.enabled", "false")
                                     .config("spark.sql.shuffle.partitions", "8")
                                     .getOrCreate();
        totals = spark.sql(ORDERS).groupBy("customer").sum("price").limit(100).collectAsList();
        byCustomer = spark.sql(ORDERS)
                             .javaRDD()
                             .mapToPair(row -> new Tuple2<>(row.getString(1), row))
                             .groupByKey()
                             .cache();
        byCustomer.count();
        System.gc();
        App.serve();
    }
}
