package io.icebergfast.lake;

import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** The delays and faults in force. */
final class Conditions {
  private final List<Armed> faults = new ArrayList<>();
  private volatile Delays delays = Delays.NONE;

  Delays delays() {
    return delays;
  }

  void delays(Delays newDelays) {
    delays = newDelays;
  }

  synchronized void inject(Fault fault) {
    faults.add(new Armed(fault));
  }

  synchronized void clearFaults() {
    faults.clear();
  }

  /** The effect of the earliest fault that strikes the next request of this kind. */
  synchronized Fault.@Nullable Effect draw(Kind kind) {
    for (Armed armed : faults) {
      if (armed.strikes(kind)) {
        return armed.fault.effect() instanceof Fault.RateLimit
            ? new Fault.Status(503, null)
            : armed.fault.effect();
      }
    }
    return null;
  }

  private static final class Armed {
    private final Fault fault;
    private final Random random;
    private long struck;
    private double tokens = Double.MAX_VALUE;
    private long refilledAt = System.nanoTime();

    Armed(Fault fault) {
      this.fault = fault;
      this.random = new Random(fault.seed());
    }

    boolean strikes(Kind kind) {
      return fault.kinds().contains(kind)
          && random.nextDouble() < fault.share()
          && (!(fault.effect() instanceof Fault.RateLimit rate) || isOver(rate.perSecond()))
          && struck++ < fault.limit();
    }

    private boolean isOver(double perSecond) {
      long now = System.nanoTime();
      tokens = Math.min(Math.max(1, perSecond), tokens + (now - refilledAt) / 1e9 * perSecond);
      refilledAt = now;
      boolean over = tokens < 1;
      tokens -= over ? 0 : 1;
      return over;
    }
  }
}
