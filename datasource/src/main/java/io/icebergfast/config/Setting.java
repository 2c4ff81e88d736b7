package io.icebergfast.config;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One key, with its default, its parser and its help text. */
public record Setting<T>(String key, String defaultText, Function<String, T> parser, String help) {
  private static final Pattern TIME =
      Pattern.compile("(?i)(\\d{1,7}(?:\\.\\d+)?)\\s*(?:(ms)|(s|secs?|seconds?)|m|mins?|minutes?)");

  // Compiled once, because a setting is parsed each time that it is read.
  private static final Pattern QUOTED = Pattern.compile("'.*'|\".*\"");
  private static final Pattern COUNT = Pattern.compile("\\d{1,9}");

  /** Parses a value; {@code writtenAs} is the name under which the user gave it. */
  T parse(String writtenAs, String text) {
    try {
      return parser.apply(unquoted(text.strip()));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot use '%s' for %s: %s.".formatted(text, writtenAs, e.getMessage()));
    }
  }

  /** SQL's SET keeps the quotes round a value. */
  private static String unquoted(String text) {
    return QUOTED.matcher(text).matches() ? text.substring(1, text.length() - 1).strip() : text;
  }

  static boolean parseFlag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "on", "yes" -> true;
      case "false", "off", "no" -> false;
      default -> throw new IllegalArgumentException("write true or false");
    };
  }

  static Duration parseTime(String text) {
    Matcher time = TIME.matcher(text);
    if (text.equalsIgnoreCase("off")) {
      return Duration.ZERO;
    } else if (!time.matches() || Double.parseDouble(time.group(1)) == 0) {
      throw new IllegalArgumentException("write a time such as 30s, 500ms or 2m, or off");
    }
    long unit = time.group(2) != null ? 1 : time.group(3) != null ? 1_000 : 60_000;
    return Duration.ofMillis((long) Math.ceil(Double.parseDouble(time.group(1)) * unit));
  }

  static int parseCount(String text, int least) {
    if (!COUNT.matcher(text).matches() || Integer.parseInt(text) < least) {
      throw new IllegalArgumentException("write a whole number of at least " + least);
    }
    return Integer.parseInt(text);
  }

  static double parseShare(String text) {
    if (text.matches("(\\d+\\.?\\d*|\\.\\d+)([eE]-\\d+)?\\s*%?")) {
      double share = Double.parseDouble(text.replace("%", "")) / (text.endsWith("%") ? 100 : 1);
      if (share <= 1) {
        return share;
      }
    }
    throw new IllegalArgumentException("write a share from 0 to 1, such as 0.05 or 5%");
  }

  static <E extends Enum<E>> E parseChoice(String text, Class<E> type) {
    List<E> choices = List.of(type.getEnumConstants());
    return choices.stream()
        .filter(choice -> choice.name().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    choices.stream()
                        .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                        .collect(Collectors.joining(" or ", "write ", ""))));
  }
}
