package testapps;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Bulk COUNT [churn]: that many small objects, in lists that cross one another. With "churn", a
 * thread allocates without end, and keeps collections going.
 */
public final class Bulk {
    static final class Node {
        Node next;
        Object payload;
        int number;
    }

    static final class Last {}

    private static final Node[] LISTS = new Node[1000];
    private static final Object[] PAYLOADS = new Object[1000];
    private static volatile int spins;

    private Bulk() {}

    private static Object payload(int number) {
        if (number == 0) {
            return new Last();
        }
        return number % 2 == 0 ? new byte[number % 24] : Long.valueOf(-1000L - number);
    }

    private static int lengthOfFirstList() {
        int length = 0;
        for (Node node = LISTS[0]; node != null; node = node.next) {
            length++;
        }
        return length;
    }

    /** It touches no Node, since a running thread's stale words can add dead ones to a count. */
    private static void churn() {
        Object[] recent = new Object[20_000];
        for (int i = 0; ; i = (i + 1) % 2_000_000) {
            recent[i % recent.length] = new int[i % 50];
            PAYLOADS[i % PAYLOADS.length] = payload(i + 1);
            if (i == 0) {
                System.gc();
            }
        }
    }

    private static boolean spinAfterAllocating() {
        App.start("spinner", () -> {
            for (int i = 0; i < 1000; i++) {
                LISTS[0].payload = new Last();
            }
            for (spins = 1; spins != 0; ) {
                spins |= 1;
            }
        });
        App.await(() -> spins != 0);
        return true;
    }

    private static Object exhaust() {
        List<long[]> hoard = new ArrayList<>();
        while (hoard.add(new long[1000])) {
            LISTS[0].number++;
        }
        return hoard;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (int i = 0; i < Integer.parseInt(args[0]) / 2; i++) {
            int list = i == 0 ? 0 : random.nextInt(LISTS.length);
            Node node = new Node();
            node.next = LISTS[list];
            node.number = i;
            node.payload = payload(i);
            LISTS[list] = node;
        }
        if (args.length > 1) {
            App.start("churner", Bulk::churn);
        }
        App.command("length-of-first-list", Bulk::lengthOfFirstList);
        App.command("spin-after-allocating", Bulk::spinAfterAllocating);
        App.command("grow", () -> PAYLOADS[0] = new short[8 << 20]);
        App.command("exhaust", Bulk::exhaust);
        App.serve();
    }
}
