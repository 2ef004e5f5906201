package testapps;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.Supplier;

/**
 * Values of every kind that eval knows, made from a seed. "describe" answers with their own
 * toString(), "lookups" with keys of the maps among them, and "sizes" with their size().
 */
public final class Generated {
    static final List<Object> VALUES = new ArrayList<>();

    /** Those whose order depends on a salt that each JVM chooses. */
    static final List<Object> UNORDERED = new ArrayList<>();

    private static final List<Object> KEPT = new ArrayList<>(); // the keys of weak maps
    private static final String LETTERS = "abcxyzAZ09 ->#.\u00e9\u20ac\uff21";
    private static Random random;

    private Generated() {}

    public static void main(String[] args) throws Exception {
        random = new Random(Long.parseLong(args[0]));
        for (int i = 0; i < 10; i++) {
            scalars().forEach(kind -> VALUES.add(kind.get()));
        }
        for (int size : new int[] {0, 1, 2, 3 + random.nextInt(60)}) {
            addSequences(size);
            addMaps(size, Generated::text);
            addMaps(size, random::nextInt);
            addMaps(size, Generated::collidingText);
            addEnums(size);
            addImmutables(size);
        }
        addMaps(300, random::nextLong);
        addMaps(5, () -> new UUID(random.nextLong(), random.nextLong()));
        addMaps(5, () -> pick(TimeUnit.values()));
        VALUES.add(stuckInResize());
        App.command("describe", () -> joined(VALUES));
        App.command("describe-unordered", () -> joined(UNORDERED));
        App.command("lookups", Generated::lookups);
        App.command("sizes", Generated::sizes);
        App.serve();
    }

    private static <T> T pick(T[] choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static long anyLong() {
        return random.nextLong() >> random.nextInt(64);
    }

    private static String text() {
        StringBuilder text = new StringBuilder(random.nextInt(8) == 0 ? "\ud83d\ude80" : "");
        for (int left = 1 + random.nextInt(6); left > 0; left--) {
            text.append(LETTERS.charAt(random.nextInt(LETTERS.length())));
        }
        return text.toString();
    }

    /** All of these have one hash, so that their bin becomes a tree. */
    private static String collidingText() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 7; i++) {
            text.append(random.nextBoolean() ? "Aa" : "BB");
        }
        return text.toString();
    }

    private static Instant instant() {
        return Instant.ofEpochSecond(anyLong() >> 24, pick(new Integer[] {0, 5000000, 7000, 123}));
    }

    private static ZonedDateTime zoned() {
        return instant().atZone(ZoneId.of(pick(new String[] {"Z", "-03:30", "Europe/Oslo"})));
    }

    private static List<Supplier<Object>> scalars() {
        return Arrays.asList(Generated::text, Generated::anyLong, random::nextInt, () -> null,
                random::nextBoolean, () -> (byte) anyLong(), () -> (short) anyLong(),
                () -> (char) ('a' + random.nextInt(26)), random::nextDouble, random::nextFloat,
                () -> pick(new Double[] {1e7, 9999999.0, 1e-3, 1e-4, -0.0, 100.0, Double.NaN,
                    Double.MIN_VALUE, Double.MAX_VALUE, Double.NEGATIVE_INFINITY}),
                () -> pick(TimeUnit.values()), () -> new StringBuilder(text() + "cut").reverse(),
                () -> new StringBuffer("stale letters").delete(0, 99).append(text()),
                () -> new AtomicInteger(random.nextInt()), () -> new AtomicLong(anyLong()),
                () -> new AtomicBoolean(random.nextBoolean()), () -> new AtomicReference<>(text()),
                () -> new AtomicLongArray(new long[] {anyLong(), anyLong()}), Generated::adder,
                () -> new BigInteger(random.nextInt(300), random)
                        .multiply(BigInteger.valueOf(anyLong())),
                () -> BigDecimal.valueOf(anyLong(), random.nextInt(30) - 5),
                () -> new BigDecimal(new BigInteger(150, random).negate(), random.nextInt(70) - 5),
                () -> new UUID(anyLong(), anyLong()), Generated::instant, Generated::zoned,
                () -> zoned().toOffsetDateTime(), () -> zoned().toOffsetDateTime().toOffsetTime(),
                () -> zoned().toLocalDateTime().withSecond(0), () -> zoned().toLocalDate(),
                () -> YearMonth.from(zoned()), () -> MonthDay.from(zoned()),
                () -> Year.from(zoned()),
                () -> Duration.ofNanos(anyLong()),
                () -> Duration.ofMinutes(random.nextInt(200) - 99),
                () -> Period.of(random.nextInt(2), random.nextInt(3) - 1, random.nextInt(2)),
                () -> Optional.ofNullable(random.nextBoolean() ? text() : null),
                () -> OptionalInt.of(random.nextInt()), OptionalLong::empty,
                () -> OptionalDouble.of(random.nextDouble()),
                () -> new AbstractMap.SimpleEntry<>(text(), anyLong()));
    }

    private static LongAdder adder() {
        LongAdder adder = new LongAdder();
        adder.add(anyLong());
        return adder;
    }

    /** Never null, and now and then a collection. */
    private static Object element() {
        if (random.nextInt(12) == 0) {
            return Collections.singletonMap(text(), Arrays.asList(element(), null));
        }
        Object scalar = scalars().get(random.nextInt(24)).get();
        return scalar == null ? text() : scalar;
    }

    /** The removals move a queue's head, and leave dead nodes in it. */
    private static <T extends Collection<Object>> T filled(T all, int size, Supplier<Object> next) {
        for (int i = 0; i < 3 * size; i++) {
            if (all instanceof Deque && random.nextBoolean()) {
                ((Deque<Object>) all).addFirst(next.get());
            } else {
                all.add(next.get());
            }
            if (all.size() > size) {
                all.remove(all.toArray()[random.nextBoolean() ? 0 : random.nextInt(size)]);
            }
        }
        VALUES.add(all);
        return all;
    }

    @SuppressWarnings("serial")
    private static void addSequences(int size) {
        for (Collection<Object> each : Arrays.<Collection<Object>>asList(new Vector<>(),
                new Stack<>(), new ArrayDeque<>(), new HashSet<>(), new LinkedHashSet<>(),
                new ArrayBlockingQueue<>(size + 2), new LinkedBlockingQueue<>(),
                new LinkedBlockingDeque<>(), new ConcurrentLinkedQueue<>(),
                new ConcurrentLinkedDeque<>(), new LinkedTransferQueue<>(),
                new CopyOnWriteArraySet<>(), ConcurrentHashMap.newKeySet(),
                Collections.newSetFromMap(new IdentityHashMap<>()),
                Collections.asLifoQueue(new ArrayDeque<>()), new ArrayList<Object>() {})) {
            filled(each, size, Generated::element);
        }
        for (Collection<Object> each : Arrays.<Collection<Object>>asList(new TreeSet<>(),
                new PriorityQueue<>(), new PriorityBlockingQueue<>(),
                new ConcurrentSkipListSet<>())) {
            filled(each, size, Generated::text);
        }
        for (List<Object> list : Arrays.<List<Object>>asList(new ArrayList<>(), new LinkedList<>(),
                new CopyOnWriteArrayList<>())) {
            filled(list, size, Generated::element).add(null);
            List<Object> part = list.subList(size / 3, size);
            Collections.addAll(VALUES, part, part.subList(part.size() / 2, part.size()),
                    Collections.unmodifiableList(Collections.synchronizedList(part)),
                    Collections.checkedCollection(list, Object.class),
                    Arrays.asList(list.toArray()));
        }
        Collections.addAll(VALUES, Collections.nCopies(size, element()), Collections.emptyList(),
                Collections.emptySet(), Collections.emptyMap(), Collections.singleton(element()),
                Collections.singletonList(null), new SynchronousQueue<>(), new DelayQueue<>());
    }

    @SuppressWarnings("serial")
    private static void addMaps(int size, Supplier<Object> keys) {
        for (Map<Object, Object> map : Arrays.<Map<Object, Object>>asList(new HashMap<>(),
                new LinkedHashMap<>(), new LinkedHashMap<Object, Object>(4, 1, true) {},
                new TreeMap<>(), new TreeMap<>(Collections.reverseOrder()),
                new TreeMap<>(Comparator.comparing(key -> key + "!", String::compareTo)),
                new Hashtable<>(), new Properties(), new WeakHashMap<>(), new IdentityHashMap<>(),
                new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(),
                new ConcurrentSkipListMap<>(Collections.reverseOrder()))) {
            for (int i = 0; i < size; i++) {
                Object key = keys.get();
                KEPT.add(key);
                if (new HashSet<>(map.keySet()).add(key)) {
                    map.put(key, size > 99 ? i : element());
                }
                if (i % 5 == 4) {
                    map.remove(KEPT.get(KEPT.size() - 2));
                    map.get(KEPT.get(KEPT.size() - 4));
                }
            }
            VALUES.add(map);
            if (size == 2) {
                if (map instanceof HashMap || map instanceof WeakHashMap
                        || map instanceof IdentityHashMap) {
                    map.put(null, null);
                }
                Collections.addAll(VALUES, map.keySet(), map.values(),
                        Collections.unmodifiableMap(Collections.synchronizedMap(map)));
                if (!(map instanceof Properties)) { // whose entry set has no toString() in JDK 9
                    VALUES.add(map.entrySet());
                }
            }
        }
    }

    private static void addEnums(int size) {
        Map<Character.UnicodeScript, Object> map = new EnumMap<>(Character.UnicodeScript.class);
        Set<DayOfWeek> few = EnumSet.noneOf(DayOfWeek.class);
        Set<Character.UnicodeScript> many = EnumSet.noneOf(Character.UnicodeScript.class);
        for (int i = 0; i < size; i++) {
            map.put(pick(Character.UnicodeScript.values()), i == 1 ? null : element());
            few.add(pick(DayOfWeek.values()));
            many.add(pick(Character.UnicodeScript.values()));
        }
        Collections.addAll(VALUES, map, few, many);
    }

    private static void addImmutables(int size) throws Exception {
        if (System.getProperty("java.version").startsWith("1.")) {
            return;
        }
        Object[] numbers = random.ints().distinct().limit(size).boxed().toArray();
        Map.Entry<?, ?>[] entries = new Map.Entry<?, ?>[size];
        Arrays.setAll(entries, i -> new AbstractMap.SimpleEntry<>(numbers[i], i));
        List<?> list = (List<?>) List.class.getMethod("of", Object[].class)
                .invoke(null, (Object) numbers);
        Collections.addAll(VALUES, list, list.subList(size / 2, size));
        UNORDERED.add(Set.class.getMethod("of", Object[].class).invoke(null, (Object) numbers));
        Map<?, ?> map = (Map<?, ?>) Map.class.getMethod("ofEntries", Map.Entry[].class)
                .invoke(null, (Object) entries);
        Collections.addAll(UNORDERED, map.keySet(), map.values(), map);
    }

    /** One thread keeps a bin locked for ever, so another has moved only the bins above it. */
    private static Map<Object, Object> stuckInResize() {
        Map<Object, Object> map = new ConcurrentHashMap<>();
        for (int i = 1; i < 12; i++) {
            map.put(i * 17 + 3, i);
        }
        App.startUntil(Thread.State.WAITING, "bin-holder", () -> map.compute(20, (key, old) -> {
            App.parkForever();
            return old;
        }));
        App.startUntil(Thread.State.BLOCKED, "resizer", () -> map.put(31, 0));
        map.put(47, -1);
        return map;
    }

    private static String joined(List<?> items) {
        StringJoiner text = new StringJoiner("\t");
        items.forEach(item -> text.add(String.valueOf(item)));
        return text.toString();
    }

    /** Subscripts of VALUES, each followed by what it should give. */
    private static String lookups() {
        List<Object> answers = new ArrayList<>();
        for (int i = 0; i < VALUES.size(); i++) {
            Object value = VALUES.get(i);
            if (value instanceof Map) {
                for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                    Object key = entry.getKey();
                    if (((Map<?, ?>) value).size() < 15 || random.nextInt(12) == 0) {
                        answers.add("[" + i + "]["
                                + (key instanceof String ? "\"" + key + "\"" : key) + "]");
                        answers.add(entry.getValue());
                    }
                }
            } else if (value instanceof List && !((List<?>) value).isEmpty()) {
                int index = random.nextInt(((List<?>) value).size());
                Collections.addAll(answers, "[" + i + "][" + index + "]",
                        ((List<?>) value).get(index));
            }
        }
        return joined(answers);
    }

    private static String sizes() {
        List<Object> sizes = new ArrayList<>();
        for (Object value : VALUES) {
            sizes.add(value instanceof Map ? ((Map<?, ?>) value).size()
                    : value instanceof Collection ? ((Collection<?>) value).size() : -1);
        }
        return joined(sizes);
    }
}
