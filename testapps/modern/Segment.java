import java.util.List;

/** A record for eval, which the Shop app loads by name. */
public record Segment(Point from, List<Point> through, String label, double length) {
    record Point(int x, long y) {}

    public static final Segment SAMPLE =
            new Segment(new Point(1, -2), List.of(new Point(3, 4)), null, 2.5);
}
