package io.icebergfast.testkit;

import java.io.Serializable;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Something that goes wrong, and the requests that it strikes: all of them, until narrowed.
 *
 * <pre>{@code
 * Fault.status(503).on(DATA_FILE, MANIFEST).share(0.2, seed)
 * Fault.status(429, Duration.ofSeconds(1)).on(CATALOG).next(3)
 * }</pre>
 */
public record Fault(Effect effect, Set<Kind> kinds, double share, long seed, long limit)
    implements Serializable {

  /** What happens to a request that is struck. */
  public sealed interface Effect extends Serializable {}

  /** An error in place of the answer. The request itself is not carried out. */
  public record Status(int code, @Nullable Duration retryAfter) implements Effect {}

  /** The connection closes half way through the answer's body. */
  public record CutBody() implements Effect {}

  /** A 503 for each request beyond this rate. A second's worth may come at once. */
  public record RateLimit(double perSecond) implements Effect {}

  /** The answer starts late. */
  public record Stall(Duration time) implements Effect {}

  public static Fault status(int code) {
    return always(new Status(code, null));
  }

  /** An error with a Retry-After header, which carries whole seconds. */
  public static Fault status(int code, Duration retryAfter) {
    return always(new Status(code, retryAfter));
  }

  public static Fault rateLimit(double perSecond) {
    return always(new RateLimit(perSecond));
  }

  public static Fault cutBody() {
    return always(new CutBody());
  }

  public static Fault stall(Duration time) {
    return always(new Stall(time));
  }

  /** Strikes only these kinds. */
  public Fault on(Kind first, Kind... rest) {
    return new Fault(effect, EnumSet.of(first, rest), share, seed, limit);
  }

  /** Strikes each request with this probability. */
  public Fault share(double probability, long randomSeed) {
    return new Fault(effect, kinds, probability, randomSeed, limit);
  }

  /** Ends after striking this many requests. */
  public Fault next(int requests) {
    return new Fault(effect, kinds, share, seed, requests);
  }

  private static Fault always(Effect effect) {
    return new Fault(effect, EnumSet.allOf(Kind.class), 1, 0, Long.MAX_VALUE);
  }
}
