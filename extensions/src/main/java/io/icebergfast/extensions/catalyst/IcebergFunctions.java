package io.icebergfast.extensions.catalyst;

import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.jspecify.annotations.Nullable;

/** Iceberg's transform functions, in the two forms that they take in a plan. */
public final class IcebergFunctions {
  private static final String PACKAGE = "org.apache.iceberg.spark.functions.";
  private static final Set<String> ORDERED = Set.of("Years", "Months", "Days", "Hours", "Truncate");

  private IcebergFunctions() {}

  /** The function's name as in its class, or the empty string for any other expression. */
  public static String nameOf(Expression call) {
    String owner =
        call instanceof StaticInvoke invoke
            ? invoke.staticObject().getName()
            : call instanceof ApplyFunctionExpression apply
                ? apply.function().getClass().getName()
                : "";
    return owner.startsWith(PACKAGE)
        ? StringUtils.substringBefore(owner.substring(PACKAGE.length()), "Function")
        : "";
  }

  public static boolean keepsOrder(Expression call) {
    return ORDERED.contains(nameOf(call)) && !call.children().last().foldable();
  }

  public static @Nullable String bucketTransform(Expression call) {
    return nameOf(call).equals("Bucket")
            && call.children().head() instanceof Literal count
            && call.children().last() instanceof BoundReference
        ? "bucket[" + count.value() + "]"
        : null;
  }
}
