package io.icebergfast.config;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** The settings of one read, as text, so that a percentage means each JVM's own heap. */
public record Settings(
    Map<String, String> session, Map<String, String> catalog, Map<String, String> read)
    implements Serializable {
  public static final Settings DEFAULTS = new Settings(Map.of(), Map.of(), Map.of());
  public static final String SESSION_PREFIX = "spark.icebergfast.";

  // Read options share their namespace with stock's, so only a near miss is taken for a typo.
  private static final int TYPO_DISTANCE = 2;
  private static final Pattern OUR_READ_OPTION =
      Pattern.compile("(skip|plan|fast|spark\\.iceberg[-_.]?fast)\\..*");
  private static final Pattern WIDER_SCOPE =
      Pattern.compile("^(fast|spark\\.iceberg[-_.]?fast)\\.");
  // The format's name has a hyphen, and the prefix has none.
  private static final Pattern MISSPELT_PREFIX = Pattern.compile("(?i)spark\\.iceberg[-_.]fast\\.");
  private static final Pattern SIMILAR_PREFIX =
      Pattern.compile("(?i)(?:spark\\.)?(?:sql\\.)?(ice[\\w-]*(?:\\.fast)?)\\.(.+)");

  /** Merges the three scopes. A bad setting throws, unless {@code enabled} is false. */
  public static Settings resolve(
      Map<String, String> sparkConf, String catalogName, Map<String, String> readOptions) {
    List<String> problems = new ArrayList<>();
    Settings settings = collect(sparkConf, catalogName, readOptions, problems);
    if (!problems.isEmpty() && settings.get(Options.ENABLED)) {
      throw new IllegalArgumentException(problems.get(0));
    }
    return settings;
  }

  /** Ignores bad settings, for work that they must not fail, such as a write. */
  public static Settings resolveLeniently(
      Map<String, String> sparkConf, String catalogName, Map<String, String> readOptions) {
    List<String> problems = new ArrayList<>();
    Settings settings = collect(sparkConf, catalogName, readOptions, problems);
    problems.forEach(Warnings::once);
    return settings;
  }

  private static Settings collect(
      Map<String, String> sparkConf,
      String catalogName,
      Map<String, String> readOptions,
      List<String> problems) {
    Map<String, String> ours = new HashMap<>(readOptions);
    ours.keySet().removeIf(name -> !isOurReadOption(normalize(name)));
    Settings settings =
        new Settings(
            under(SESSION_PREFIX, sparkConf, problems),
            under(catalogPrefix(catalogName), sparkConf, problems),
            under("", ours, problems));
    sparkConf.keySet().forEach(name -> checkPrefix(name, problems));
    try {
      new CacheLimits(settings, catalogName).check();
    } catch (IllegalArgumentException e) {
      problems.add(String.valueOf(e.getMessage()));
    }
    return settings;
  }

  private static boolean isOurReadOption(String key) {
    return distance(key, nearest(key)) <= TYPO_DISTANCE || OUR_READ_OPTION.matcher(key).matches();
  }

  private static void checkPrefix(String name, List<String> problems) {
    Matcher similar = SIMILAR_PREFIX.matcher(name);
    if (!similar.matches()
        || normalize(name).startsWith(SESSION_PREFIX)
        || distance(normalize(similar.group(1)), "icebergfast") > TYPO_DISTANCE) {
      return;
    }
    String problem = unknown(name, SESSION_PREFIX, normalize(similar.group(2)));
    if (MISSPELT_PREFIX.matcher(name).lookingAt()) {
      problems.add(problem);
    } else {
      // It could be another library's.
      Warnings.once(problem);
    }
  }

  static String catalogPrefix(String catalogName) {
    return "spark.sql.catalog." + catalogName + ".fast.";
  }

  /** The value in the narrowest scope that has one. */
  public <T> T get(Setting<T> setting) {
    String key = setting.key();
    String inSession = session.getOrDefault(key, setting.defaultText());
    return setting.parse(key, read.getOrDefault(key, catalog.getOrDefault(key, inSession)));
  }

  <T> T ofSession(Setting<T> setting) {
    return setting.parse(setting.key(), session.getOrDefault(setting.key(), setting.defaultText()));
  }

  public boolean isSet(Setting<?> setting) {
    String key = setting.key();
    return read.containsKey(key) || catalog.containsKey(key) || session.containsKey(key);
  }

  /** The good settings under a prefix, by their keys. */
  private static Map<String, String> under(
      String prefix, Map<String, String> given, List<String> problems) {
    Map<String, String> values = new HashMap<>();
    given.forEach(
        (name, value) -> {
          if (!name.regionMatches(true, 0, prefix, 0, prefix.length())) {
            return;
          }
          try {
            String key = check(prefix, name.substring(prefix.length()), value);
            String rival = values.put(key, value);
            if (rival != null && !rival.equalsIgnoreCase(value)) {
              values.remove(key);
              problems.add(
                  "Setting %s is given in two spellings, as '%s' and '%s'. Remove one."
                      .formatted(name, rival, value));
            }
          } catch (IllegalArgumentException e) {
            problems.add(String.valueOf(e.getMessage()));
          }
        });
    return values;
  }

  private static String check(String prefix, String name, String value) {
    String key = normalize(name);
    Setting<?> setting = Options.byKey().get(key);
    if (setting == null) {
      throw new IllegalArgumentException(
          unknown(prefix + name, prefix, WIDER_SCOPE.matcher(key).replaceFirst("")));
    }
    setting.parse(prefix + key, value);
    return key;
  }

  private static String unknown(String written, String prefix, String key) {
    return "Unknown setting %s. Did you mean %s%s?".formatted(written, prefix, nearest(key));
  }

  private static String normalize(String name) {
    return name.strip().toLowerCase(Locale.ROOT);
  }

  private static String nearest(String key) {
    return Collections.min(
        Options.byKey().keySet(),
        Comparator.comparingInt(known -> key.startsWith(known) ? 0 : distance(key, known)));
  }

  private static int distance(String left, String right) {
    return LevenshteinDistance.getDefaultInstance().apply(left, right);
  }
}
