package io.icebergfast.extensions.comet;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.common.DynMethods;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;
import scala.collection.mutable.ListBuffer;

/** All that we use of DataFusion Comet. It is found by name, so nothing links to it. */
public final class Comet {
  static final String TESTED_RELEASE = "1.2.0";
  static final String EXTENSION = "org.apache.comet.CometSparkSessionExtensions";
  private static final String OPERATORS = "org.apache.spark.sql.comet.";
  private static final String BRIDGE = OPERATORS + "CometSparkToColumnarExec";

  private Comet() {}

  /** Null if Comet is not on the class path. */
  static @Nullable String release() {
    return Utils.classIsLoadable(EXTENSION)
        ? (String) call("org.apache.comet.package", "COMET_VERSION")
        : null;
  }

  /**
   * Whether its settings and its native library let it run its operators above an Iceberg table.
   */
  static boolean isSwitchedOn(SQLConf conf) {
    return Stream.of("exec", "scan", "scan.icebergNative")
            .allMatch(
                part ->
                    Boolean.parseBoolean(
                        conf.getConfString("spark.comet." + part + ".enabled", "true").strip()))
        && method(EXTENSION, "isCometLoaded", SQLConf.class).<Boolean>invoke(conf);
  }

  /** Whether its bridge takes these columns. */
  public static boolean takes(StructType columns) {
    return method(BRIDGE, "isSchemaSupported", StructType.class, ListBuffer.class)
        .<Boolean>invoke(columns, new ListBuffer<String>());
  }

  /** The node that copies a plan's batches into Arrow, above which Comet puts its own operators. */
  static SparkPlan bridge(SparkPlan plan) {
    return method(BRIDGE, "apply", SparkPlan.class).invoke(plan);
  }

  public static boolean isBridge(SparkPlan node) {
    return node.getClass().getName().equals(BRIDGE);
  }

  /** Where it waits for the keys of a broadcast, and for the broadcast. */
  public static List<Object> waitingPools() {
    return !TESTED_RELEASE.equals(release())
        ? List.of()
        : List.of(
            call(OPERATORS + "CometSubqueryBroadcastExec", "executionContext"),
            call(OPERATORS + "CometBroadcastExchangeExec", "executionContext"));
  }

  private static Object call(String scalaObject, String name) {
    return method(scalaObject, name).invoke();
  }

  private static DynMethods.BoundMethod method(
      String scalaObject, String name, Class<?>... parameters) {
    Class<?> type = Utils.classForName(scalaObject + "$", true, false);
    return DynMethods.builder(name)
        .impl(type, parameters)
        .build(DynFields.builder().impl(type, "MODULE$").buildStatic().get());
  }
}
