package io.icebergfast.extensions;

import io.icebergfast.spark.UnavailableCatalog;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import scala.runtime.BoxedUnit;

/** All that the extension adds without Iceberg: our catalogs fail with the remedy. */
final class MissingIcebergHooks {
  private MissingIcebergHooks() {}

  static void inject(SparkSessionExtensions extensions) {
    // Spark builds its checks before it analyzes a session's first plan.
    extensions.injectCheckRule(
        spark -> {
          UnavailableCatalog.replaceOurs(spark.sessionState().conf());
          return plan -> BoxedUnit.UNIT;
        });
    // A catalog that is set later is reached by a name, which is parsed first.
    extensions.injectParser(MissingIcebergHooks::replacingFirst);
  }

  /** A proxy, because {@code WrappingParser} implements an interface of Iceberg's. */
  private static ParserInterface replacingFirst(SparkSession spark, ParserInterface parser) {
    return (ParserInterface)
        Proxy.newProxyInstance(
            ParserInterface.class.getClassLoader(),
            new Class<?>[] {ParserInterface.class},
            (proxy, method, arguments) -> {
              if (method.getName().startsWith("parse")) {
                UnavailableCatalog.replaceOurs(spark.sessionState().conf());
              }
              try {
                return method.invoke(parser, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
  }
}
