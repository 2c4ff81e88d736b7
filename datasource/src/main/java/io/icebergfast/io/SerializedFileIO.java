package io.icebergfast.io;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.input.ClassLoaderObjectInputStream;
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

  private static final String EXPIRY = "s3.session-token-expires-at-ms";

  private final String id;
  private final byte[] serialized;
  // Spark's own pools plan a scan again when a join's keys arrive. Tasks run as Spark runs them.
  private final transient @Nullable HadoopUser user;

  SerializedFileIO(String owner, byte[] serialized) {
    this.user = HadoopUser.current();
    this.id = String.join("/", owner, user.id(), DigestUtils.sha256Hex(serialized));
    this.serialized = serialized;
  }

  /** The same for copies that may share a client: one catalog and user, and equal credentials. */
  public String id() {
    return id;
  }

  public HadoopUser user() {
    return user == null ? HadoopUser.current() : user;
  }

  /** Makes a copy ours. Where {@code renewed}, it first asks the catalog for credentials. */
  FileIO configure(FileIO copy, boolean renewed) {
    StorageProfile profile = StorageProfile.of(copy);
    if (profile.isS3() || profile.isResolving()) {
      Map<String, String> properties = new HashMap<>(copy.properties());
      properties.putIfAbsent(
          "http-client.apache.max-connections", String.valueOf(StorageClients.MOST_CONNECTIONS));
      // Stock's read-ahead on top of ours would fetch the bytes that we skip.
      properties.put("s3.analytics-accelerator.enabled", "false");
      // The SDK's retries would multiply ours, and hide the 503s by which we slow down.
      properties.put(StorageProfile.RETRIES, "0");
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
    // A user's FileIO may come from --jars, which this class's loader may not see.
    try (ObjectInputStream in =
        new ClassLoaderObjectInputStream(
            Thread.currentThread().getContextClassLoader(), new ByteArrayInputStream(serialized))) {
      return (FileIO) in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException(
          "Cannot copy the table's FileIO. Put its jar on every executor's class path.", e);
    }
  }
}
