package io.icebergfast.predicate;

import java.util.Arrays;

/**
 * For how many rows of a manifest, file, row group or page a predicate is true. Bytes, because
 * verdicts fill arrays; they are ordered so that AND is the minimum and OR the maximum.
 */
public final class Verdict {
  public static final byte NONE = 0;
  public static final byte SOME = 1;
  public static final byte ALL = 2;

  private Verdict() {}

  public static byte[] filled(int size, byte verdict) {
    byte[] verdicts = new byte[size];
    Arrays.fill(verdicts, verdict);
    return verdicts;
  }

  /** Replaces each SOME by the verdict of other statistics on the same rows. */
  public static void refine(byte[] verdicts, byte[] evidence) {
    for (int i = 0; i < verdicts.length; i++) {
      verdicts[i] = verdicts[i] == SOME ? evidence[i] : verdicts[i];
    }
  }
}
