package io.icebergfast.manifest;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.io.UnreadableFileException;
import java.util.Collections;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The versions of tables in which a read has missed a file, or been refused one. Most likely they
 * have been expired or their credentials have, so a cache of tables loads them afresh.
 */
public final class StaleVersions {
  private static final Set<TableMetadata> VERSIONS =
      Collections.newSetFromMap(
          Caffeine.newBuilder()
              .weakKeys()
              .executor(Runnable::run)
              .<TableMetadata, Boolean>build()
              .asMap());

  private StaleVersions() {}

  /** Whether a failure, or any of its causes, is that of a missing or refused file. */
  public static boolean caused(@Nullable Throwable failure) {
    return failure != null
        && ExceptionUtils.getThrowableList(failure).stream()
            .anyMatch(
                cause ->
                    cause instanceof UnreadableFileException file
                        && (file.isMissing()
                            || file.reason() == UnreadableFileException.Reason.REFUSED));
  }

  public static void note(TableMetadata version) {
    VERSIONS.add(version);
  }

  public static boolean areNoted(TableMetadata version) {
    return VERSIONS.contains(version);
  }
}
