package testapps;

import java.lang.ref.WeakReference;

/** Keeps a collector moving objects, and runs through its read and write barriers. */
final class WorkAllocation implements App.Body {
    private final Node[] forest = new Node[512];
    private int round;

    @Override
    public void run() {
        round++;
        Node tree = grow(7);
        tree.left.right = forest[round * 31 & 511] == null ? null : grow(2);
        forest[round & 511] = tree;
        Workloads.sink = interpreted(forest[round * 7 & 511]) + size(forest[round * 13 & 511]);
        Workloads.sink = new WeakReference<>(forest.clone()).get();
        Workloads.sink = new long[round & 3][round & 1023];
    }

    private static Node grow(int depth) {
        return depth == 0 ? null : new Node(grow(depth - 1), grow(depth - 1));
    }

    private static int size(Node node) {
        return node == null ? 0 : 1 + size(node.left) + size(node.right);
    }

    private static int interpreted(Node node) {
        int depth = 0;
        for (Node at = node; at != null; at = at.left) {
            Node left = at.left;
            at.left = left;
            depth++;
        }
        return depth;
    }

    private static final class Node {
        Node left;
        Node right;

        Node(Node left, Node right) {
            this.left = left;
            this.right = right;
        }
    }
}
