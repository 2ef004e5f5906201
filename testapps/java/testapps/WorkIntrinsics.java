package testapps;

import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Ciphers, hashes, copying and maths: what the VM replaces with stubs. */
final class WorkIntrinsics implements App.Body {
    private static final String[] DIGESTS = {"MD5", "SHA-1", "SHA-256", "SHA-512"};
    private static final String[] MODES = {"GCM", "CTR", "CBC"};
    private final byte[] bytes = new byte[512];
    private final Object[] objects = new Object[512];
    private final String[] strings = new String[512];
    private final SecretKeySpec key = new SecretKeySpec(new byte[16], "AES");
    private final BigInteger large = BigInteger.valueOf(3).pow(700);
    private final Cipher[] ciphers = new Cipher[MODES.length];
    private int round;

    WorkIntrinsics() throws Exception {
        Arrays.fill(objects, "text");
        for (int i = 0; i < MODES.length; i++) {
            ciphers[i] = Cipher.getInstance("AES/" + MODES[i] + "/NoPadding");
        }
    }

    @Override
    public void run() throws Exception {
        round++;
        encrypt(round % MODES.length);
        Workloads.sink = MessageDigest.getInstance(DIGESTS[round % DIGESTS.length]).digest(bytes);
        checksum();
        copy();
        Workloads.sink = large.multiply(large.add(BigInteger.ONE));
        Workloads.sink = maths(round);
    }

    private void encrypt(int mode) throws Exception {
        byte[] nonce = new byte[16];
        nonce[0] = (byte) round;
        ciphers[mode].init(Cipher.ENCRYPT_MODE, key,
                mode == 0 ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce));
        Workloads.sink = Base64.getEncoder().encode(ciphers[mode].doFinal(bytes));
    }

    private void checksum() {
        CRC32 crc = new CRC32();
        Adler32 adler = new Adler32();
        crc.update(bytes, 0, bytes.length);
        adler.update(bytes, 0, bytes.length);
        Workloads.sink = crc.getValue() + adler.getValue() + Arrays.hashCode(bytes);
    }

    private void copy() {
        System.arraycopy(bytes, 0, bytes, 1, round % 500);
        System.arraycopy(objects, 1, objects, 0, round % 500);
        System.arraycopy(objects, 0, strings, 0, round % 500);
        Arrays.fill(bytes, 0, round % 500, (byte) round);
        Workloads.sink = Arrays.equals(bytes, bytes.clone());
    }

    private static double maths(double value) {
        double total = 0;
        for (int i = 1; i < 8; i++) {
            total += Math.sin(value * i) + Math.tan(value) + Math.pow(value, 0.1 * i)
                    + Math.log(value + i) + Math.exp(i / value) + value % (i + 0.5);
        }
        return total + System.nanoTime();
    }
}
