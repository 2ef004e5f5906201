package org.apache.standin;

import java.math.BigInteger;
import java.util.concurrent.Semaphore;

/** A stand-in for a database driver, in a package that marks it as a library. */
public final class Connection {
    private static final BigInteger MODULUS = BigInteger.ONE.shiftLeft(521).subtract(BigInteger.ONE);
    private static final Semaphore REPLIES = new Semaphore(0);

    private Connection() {}

    public static BigInteger sign(BigInteger message) {
        return message.modPow(MODULUS, MODULUS);
    }

    public static void awaitReply() {
        REPLIES.acquireUninterruptibly();
    }

    public static int waiting() {
        return REPLIES.getQueueLength();
    }
}
