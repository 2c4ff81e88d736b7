package io.icebergfast.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

final class SingleFlightTest {
  private final SingleFlight<String, Integer> flight = new SingleFlight<>(false);
  private final CompletableFuture<Integer> first = new CompletableFuture<>();

  @Test
  void callersShareALoadOnlyWhileItRuns() {
    var unused = flight.join("a", () -> first);
    CompletableFuture<Integer> second =
        flight.join("a", () -> CompletableFuture.completedFuture(2));
    first.complete(1);
    assertThat(second).isCompletedWithValue(1);
    assertThat(flight.get("a", () -> 3)).isEqualTo(3);
  }

  @Test
  void aBlockedCallerLoadsOnItsOwnThreadOnceTheFirstGivesUp() {
    var unused = flight.join("a", () -> first);
    CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS).execute(() -> first.cancel(false));
    Thread caller = Thread.currentThread();
    assertThat(flight.get("a", () -> Thread.currentThread().equals(caller) ? 1 : 0)).isEqualTo(1);
  }

  @Test
  void aKeptFailureIsRaisedAgainWithoutASecondLoad() {
    SingleFlight<String, Integer> kept = new SingleFlight<>(true);
    assertThatThrownBy(() -> kept.get("a", () -> Integer.parseInt("x")))
        .isInstanceOf(NumberFormatException.class);
    assertThatThrownBy(() -> kept.get("a", () -> 1)).isInstanceOf(NumberFormatException.class);
  }
}
