package io.icebergfast.config;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning once, for what every query would otherwise repeat. */
public final class Warnings {
  private static final Logger LOG = LoggerFactory.getLogger(Warnings.class);
  private static final Set<String> LOGGED = ConcurrentHashMap.newKeySet();

  private Warnings() {}

  public static void once(String warning) {
    if (LOGGED.add(warning)) {
      LOG.warn("{}", warning);
    }
  }
}
