package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.comet.Comet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.execution.SubqueryBroadcastExec$;
import org.apache.spark.sql.execution.SubqueryExec$;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec$;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.StaticSQLConf;
import scala.concurrent.impl.ExecutionContextImpl;

/**
 * The driver's pools in which Spark waits for subqueries and broadcasts. With keys, one of those
 * waits for another. Sixteen such at once would fill a pool, and leave what they wait for in its
 * queue for good.
 */
final class WaitingPools {
  private static final int THREADS = 1 << 15;

  private WaitingPools() {}

  /** Whether the user has lowered the number of broadcasts at once, which saves memory. */
  static boolean areLimited(SQLConf conf) {
    var limit = StaticSQLConf.BROADCAST_EXCHANGE_MAX_THREAD_THRESHOLD();
    return (int) conf.getConf(limit) < (int) limit.defaultValue().get();
  }

  /** Gives whatever waits a thread of its own. */
  static synchronized void widen(boolean withComet) {
    List<Object> contexts = new ArrayList<>(withComet ? Comet.waitingPools() : List.of());
    Collections.addAll(
        contexts,
        SubqueryExec$.MODULE$.executionContext(),
        SubqueryBroadcastExec$.MODULE$.executionContext(),
        BroadcastExchangeExec$.MODULE$.executionContext());
    for (Object context : contexts) {
      ThreadPoolExecutor pool = (ThreadPoolExecutor) ((ExecutionContextImpl) context).executor();
      if (pool.getCorePoolSize() < THREADS) {
        // Below its size a pool starts a thread for every task, so idle ones must go soon.
        pool.setKeepAliveTime(1, TimeUnit.SECONDS);
        pool.setMaximumPoolSize(THREADS);
        pool.setCorePoolSize(THREADS);
      }
    }
  }
}
