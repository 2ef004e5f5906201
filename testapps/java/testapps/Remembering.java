package testapps;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Keeps the first 16 bytes of its argument on its stack, and the first 8 in reverse too. */
public final class Remembering {
    private Remembering() {}

    public static void main(String[] args) throws Exception {
        ByteBuffer bytes = ByteBuffer.wrap(args[0].getBytes(StandardCharsets.UTF_8));
        long reversed = bytes.getLong(0);
        long first = bytes.order(ByteOrder.LITTLE_ENDIAN).getLong(0);
        long second = bytes.getLong(8);
        App.serve();
        System.out.println(reversed + first + second);
    }
}
