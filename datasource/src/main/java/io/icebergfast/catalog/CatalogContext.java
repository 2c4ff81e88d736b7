package io.icebergfast.catalog;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Backoff;
import java.time.Clock;
import java.util.Map;
import java.util.function.Supplier;

/**
 * What our catalog takes from its surroundings.
 *
 * @param options stock's options for the catalog
 * @param settings ours as of now, since a session's can change
 */
public record CatalogContext(
    String name,
    Map<String, String> options,
    Supplier<Settings> settings,
    Clock clock,
    Backoff backoff,
    MetadataCache cache,
    EndpointLimits endpoints) {
  @Override
  public String toString() {
    // The options hold secrets.
    return name;
  }
}
