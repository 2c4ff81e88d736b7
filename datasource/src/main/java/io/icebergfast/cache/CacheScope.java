package io.icebergfast.cache;

import io.icebergfast.config.Settings;
import java.io.Serializable;

/**
 * Whose entries a reader may see. One is made only from a table that its catalog has just handed
 * out, so nothing is served without a successful load.
 *
 * @param table the table's UUID, which tells apart tables that reuse a name and its paths
 * @param client the id of its serialized FileIO: a load in flight, and a check of access, are
 *     shared only by one user with equal credentials
 */
public record CacheScope(String catalog, String table, String client, Settings settings)
    implements Serializable {}
