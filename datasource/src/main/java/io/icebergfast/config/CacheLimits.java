package io.icebergfast.config;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Stream;

/** The memory limits of one catalog's reads, which lie within those of the JVM. */
public final class CacheLimits {
  private record Limit(String name, long bytes) {}

  private final Limit jvm;
  private final Limit catalog;
  private final Map<CacheKind, Limit> jvmKinds = new EnumMap<>(CacheKind.class);
  private final Map<CacheKind, Limit> catalogKinds = new EnumMap<>(CacheKind.class);

  public CacheLimits(Settings settings, String catalogName) {
    jvm = ofSession(settings, Options.CACHE_MAX_WEIGHT);
    catalog = ofCatalog(settings, Options.CACHE_MAX_WEIGHT, catalogName);
    for (CacheKind kind : CacheKind.values()) {
      jvmKinds.put(kind, ofSession(settings, Options.maxWeight(kind)));
      catalogKinds.put(kind, ofCatalog(settings, Options.maxWeight(kind), catalogName));
    }
  }

  private static Limit ofSession(Settings settings, Setting<Long> setting) {
    return new Limit(Settings.SESSION_PREFIX + setting.key(), settings.ofSession(setting));
  }

  private static Limit ofCatalog(Settings settings, Setting<Long> setting, String catalogName) {
    boolean set =
        settings.catalog().containsKey(setting.key()) || settings.read().containsKey(setting.key());
    return new Limit(
        Settings.catalogPrefix(catalogName) + setting.key(),
        set ? settings.get(setting) : Sizes.UNLIMITED);
  }

  public long ofJvm() {
    return jvm.bytes;
  }

  public long ofJvm(CacheKind kind) {
    return requireNonNull(jvmKinds.get(kind)).bytes;
  }

  public long ofCatalog() {
    return catalog.bytes;
  }

  /** The least of all the limits on a kind in this catalog. */
  public long of(CacheKind kind) {
    return Math.min(
        Math.min(ofJvm(), ofJvm(kind)),
        Math.min(ofCatalog(), requireNonNull(catalogKinds.get(kind)).bytes));
  }

  /** Refuses a limit that its parent would never let it reach. */
  void check() {
    check(catalog, jvm);
    for (CacheKind kind : CacheKind.values()) {
      Limit jvmKind = requireNonNull(jvmKinds.get(kind));
      check(jvmKind, jvm);
      Stream.of(catalog, jvmKind, jvm)
          .forEach(parent -> check(requireNonNull(catalogKinds.get(kind)), parent));
    }
  }

  // A parent that is off is a switch, which must work whatever is set below it.
  private static void check(Limit child, Limit parent) {
    if (child.bytes != Sizes.UNLIMITED && parent.bytes != Sizes.OFF && child.bytes > parent.bytes) {
      throw new IllegalArgumentException(
          "Cannot use %s for %s: it lies within %s, which is %s. Lower the first, or raise the second."
              .formatted(
                  Sizes.format(child.bytes), child.name, parent.name, Sizes.format(parent.bytes)));
    }
  }
}
