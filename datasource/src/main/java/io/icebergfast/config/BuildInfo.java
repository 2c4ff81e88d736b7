package io.icebergfast.config;

import java.util.ResourceBundle;

/** What the build recorded: versions, and a digest of the sources. */
public final class BuildInfo {
  private BuildInfo() {}

  public static String get(String name) {
    return ResourceBundle.getBundle("io.icebergfast.config.build").getString(name);
  }
}
