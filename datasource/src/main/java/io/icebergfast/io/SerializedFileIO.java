package io.icebergfast.io;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/**
 * How to make a private copy of a table's {@code FileIO} in any JVM. The copy is made as stock
 * makes its executors', by serialization, so it keeps credentials, signers and client factories.
 */
public final class SerializedFileIO implements Serializable {
  private static final long serialVersionUID = 1;
  static final String RETRIES = "s3.retry.num-retries";
  private static final String EXPIRY = "s3.session-token-expires-at-ms";
  private static final Set<String> S3_KINDS =
      Set.of("org.apache.iceberg.aws.s3.S3FileIO", "org.apache.iceberg.io.ResolvingFileIO");

  // Serializing a Hadoop configuration takes milliseconds, too long for every query.
  private static final Cache<FileIO, byte[]> SERIALIZED =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  private final String id;
  private final byte[] serialized;
  // Spark's own pools plan a scan again when a join's keys arrive. Tasks run as Spark runs them.
  private final transient @Nullable HadoopUser user;

  private SerializedFileIO(String id, byte[] serialized, HadoopUser user) {
    this.id = id;
    this.serialized = serialized;
    this.user = user;
  }

  /**
   * Describes a table's storage for the current user; {@code owner} tells catalog instances apart.
   */
  public static SerializedFileIO of(FileIO io, String owner) {
    boolean changes =
        io instanceof SupportsStorageCredentials vended && !vended.credentials().isEmpty();
    byte[] serialized =
        changes
            ? SerializationUtils.serialize(io)
            : SERIALIZED.get(io, SerializationUtils::serialize);
    HadoopUser user = HadoopUser.current();
    return new SerializedFileIO(
        String.join("/", owner, user.id(), DigestUtils.sha256Hex(serialized)), serialized, user);
  }

  /** The same for recipes that may share a client: one catalog and user, and equal credentials. */
  public String id() {
    return id;
  }

  HadoopUser user() {
    return user == null ? HadoopUser.current() : user;
  }

  /** Closes every copy in this JVM, each as soon as no read uses it. */
  public static void closeCopies() {
    StorageClient.evictAll();
  }

  static boolean isS3Kind(FileIO io) {
    return S3_KINDS.contains(io.getClass().getName());
  }

  /** Makes a copy ours. Where {@code renewed}, it first asks the catalog for credentials. */
  FileIO configure(FileIO copy, boolean renewed) {
    if (isS3Kind(copy)) {
      Map<String, String> properties = new HashMap<>(copy.properties());
      properties.putIfAbsent(
          "http-client.apache.max-connections", String.valueOf(Pools.MOST_CONNECTIONS));
      // Stock's read-ahead on top of ours would fetch the bytes that we skip.
      properties.put("s3.analytics-accelerator.enabled", "false");
      // The SDK's retries would multiply ours, and hide the 503s by which we slow down.
      properties.put(RETRIES, "0");
      // Iceberg cannot fetch the credentials of several prefixes, so those are tried again as they
      // are.
      if (renewed
          && copy instanceof SupportsStorageCredentials vended
          && vended.credentials().size() <= 1) {
        // Iceberg uses the credentials in its properties only while it knows when they expire.
        properties.remove(EXPIRY);
        vended.setCredentials(
            vended.credentials().stream().map(SerializedFileIO::withoutExpiry).toList());
      }
      copy.initialize(properties);
    }
    return copy;
  }

  private static StorageCredential withoutExpiry(StorageCredential credential) {
    Map<String, String> config = new HashMap<>(credential.config());
    config.remove(EXPIRY);
    return StorageCredential.create(credential.prefix(), config);
  }

  FileIO deserialize() {
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(serialized)) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass type)
              throws IOException, ClassNotFoundException {
            try {
              // A user's FileIO may come from --jars, which this class's loader may not see.
              return Class.forName(
                  type.getName(), false, Thread.currentThread().getContextClassLoader());
            } catch (ClassNotFoundException e) {
              return super.resolveClass(type);
            }
          }
        }) {
      return (FileIO) in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException(
          "Cannot copy the table's FileIO. Put its jar on every executor's class path.", e);
    }
  }
}
