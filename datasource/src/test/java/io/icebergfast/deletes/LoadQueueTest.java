package io.icebergfast.deletes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoadQueueTest {
  @Test
  void loadsStartWhileTheyFitAndOneThatIsTooLargeRunsAlone() {
    LoadQueue queue = new LoadQueue(100, Runnable::run);
    List<CompletableFuture<Boolean>> started = new ArrayList<>();
    for (long bytes : new long[] {50, 50, 500, 1}) {
      CompletableFuture<Boolean> load = new CompletableFuture<>();
      var unused =
          queue.submit(
              bytes,
              () -> {
                started.add(load);
                return load;
              });
    }
    assertThat(started).hasSize(2);
    started.get(0).complete(true);
    assertThat(started).hasSize(2);
    started.get(1).cancel(false);
    assertThat(started).hasSize(3);
    started.get(2).completeExceptionally(new IllegalStateException());
    assertThat(started).hasSize(4);
  }
}
