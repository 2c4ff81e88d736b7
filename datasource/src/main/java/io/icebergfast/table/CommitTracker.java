package io.icebergfast.table;

import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.TableMetadata;

/**
 * Keeps one copy of a table up with the commits made through other copies. Before Spark 4.1 a
 * DataFrame keeps the copy that it was made with, which in stock's catalog is the one that commits.
 */
public final class CommitTracker {
  // By the table's UUID, because another writer can give a name to a new table.
  private final Map<String, Long> commits;
  private final Map<String, Long> seen;

  /** All copies share {@code commits}. A tracker is made before its copy is loaded. */
  public CommitTracker(Map<String, Long> commits) {
    this.commits = commits;
    this.seen = new HashMap<>(commits);
  }

  synchronized void noteCommit(TableMetadata table) {
    commits.merge(idOf(table), 1L, Long::sum);
    seen.merge(idOf(table), 1L, Long::sum);
  }

  /** Runs {@code refresh} if another copy of this table has committed since the last time. */
  synchronized void catchUp(TableMetadata table, Runnable refresh) {
    long now = commits.getOrDefault(idOf(table), 0L);
    if (seen.getOrDefault(idOf(table), 0L) < now) {
      refresh.run();
      seen.put(idOf(table), now);
    }
  }

  private static String idOf(TableMetadata table) {
    return String.valueOf(table.uuid());
  }
}
