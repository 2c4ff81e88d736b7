package io.icebergfast.catalog;

import io.icebergfast.cache.MetadataCache;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Asks a catalog for a table, at little cost if it has not changed. */
public interface TableLoader {
  Catalog catalog();

  /** Makes a call to {@link #catalog} that changes nothing, within our limit and with retries. */
  <T> T read(Supplier<T> call);

  /** A table, with its ETag or metadata location if it has one. */
  record Loaded(Table table, @Nullable String version) {}

  /**
   * Returns null if the table is still at the {@code known} version.
   *
   * @param onGrowth to be told if the table later takes more memory by itself
   */
  @Nullable Loaded load(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Runnable onGrowth);

  /** Ends a load early from within stock's code, which neither wraps nor retries this kind. */
  final class Unchanged extends NotFoundException {
    private static final long serialVersionUID = 1;

    public Unchanged() {
      super("The table has not changed");
    }
  }
}
