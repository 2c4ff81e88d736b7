package io.icebergfast.spark;

import io.icebergfast.io.SerializedFileIO;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;

/**
 * Closes our storage clients when Spark stops. In a JVM that lives on they would keep their
 * connections, and go on renewing vended credentials.
 */
public final class ApplicationEnd extends SparkListener {
  private static final Set<SparkContext> WATCHED = Collections.newSetFromMap(new WeakHashMap<>());

  private ApplicationEnd() {}

  public static synchronized void watch(SparkContext spark) {
    if (WATCHED.add(spark)) {
      spark.addSparkListener(new ApplicationEnd());
    }
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    SerializedFileIO.closeCopies();
  }
}
