package io.icebergfast.extensions;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.comet.AddHandOver;
import io.icebergfast.extensions.comet.BridgeToComet;
import io.icebergfast.extensions.comet.MarkScans;
import io.icebergfast.extensions.explain.ExplainParser;
import io.icebergfast.extensions.explain.VerifyQueries;
import io.icebergfast.extensions.functions.CacheFunctions;
import io.icebergfast.extensions.functions.ScansFunction;
import io.icebergfast.extensions.joins.JoinShuffles;
import io.icebergfast.extensions.joins.KeepKeysOnDriver;
import io.icebergfast.extensions.joins.PruneByJoinKeys;
import io.icebergfast.extensions.rules.AddVersionOption;
import io.icebergfast.extensions.rules.AggregateInOneStage;
import io.icebergfast.extensions.rules.MarkSampledScans;
import io.icebergfast.extensions.rules.PrefetchManifests;
import io.icebergfast.extensions.rules.PrefetchTables;
import io.icebergfast.extensions.rules.PrefetchingParser;
import io.icebergfast.extensions.rules.PushDownOperators;
import io.icebergfast.extensions.rules.ScreenLikePatterns;
import io.icebergfast.extensions.rules.SizeFromSummaries;
import io.icebergfast.extensions.rules.SwapChangeTargets;
import io.icebergfast.extensions.rules.SwapTables;
import io.icebergfast.extensions.rules.VectorizeAggregates;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.runtime.BoxedUnit;

/** All that we add to a session. It stands apart so that the wrong Spark never has to link it. */
final class Hooks {
  private Hooks() {}

  static void inject(SparkSessionExtensions extensions) {
    SparkSettings.declare();
    if (!Nodes.injectBeforeResolution(extensions, PrefetchTables::new)) {
      extensions.injectParser(PrefetchingParser::new);
    }
    if (AddVersionOption.isNeeded()) {
      extensions.injectPlanNormalizationRule(spark -> new AddVersionOption());
    }

    extensions.injectPlanNormalizationRule(spark -> new MarkSampledScans());
    extensions.injectPlanNormalizationRule(VerifyQueries::new);
    extensions.injectPlanNormalizationRule(SizeFromSummaries::new);
    extensions.injectPreCBORule(spark -> new SizeFromSummaries.Undo());
    extensions.injectPreCBORule(SwapTables::new);
    extensions.injectPreCBORule(SwapChangeTargets::new);
    extensions.injectPreCBORule(PrefetchManifests::new);
    extensions.injectPreCBORule(PushDownOperators::new);
    extensions.injectPlannerStrategy(spark -> new JoinShuffles());
    extensions.injectPlannerStrategy(MarkScans::new);
    extensions.injectCheckRule(
        spark ->
            plan -> {
              PruneByJoinKeys.install(spark);
              return BoxedUnit.UNIT;
            });
    // The first hook shows the node in an adaptive plan's EXPLAIN, and the second serves other
    // plans.
    extensions.injectQueryStagePrepRule(VectorizeAggregates::new);
    extensions.injectQueryStagePrepRule(spark -> new AggregateInOneStage());
    extensions.injectQueryStagePrepRule(BridgeToComet::new);
    extensions.injectQueryStageOptimizerRule(spark -> new KeepKeysOnDriver());
    extensions.injectQueryStageOptimizerRule(spark -> new ScreenLikePatterns());
    extensions.injectColumnar(
        spark ->
            columnar(new VectorizeAggregates(spark), new ColumnarRule().postColumnarTransitions()));
    extensions.injectColumnar(spark -> columnar(new BridgeToComet(spark), new AddHandOver()));
    extensions.injectParser(ExplainParser::new);
    ScansFunction.register(extensions);
    CacheFunctions.register(extensions);
  }

  private static ColumnarRule columnar(Rule<SparkPlan> before, Rule<SparkPlan> after) {
    return new ColumnarRule() {
      @Override
      public Rule<SparkPlan> preColumnarTransitions() {
        return before;
      }

      @Override
      public Rule<SparkPlan> postColumnarTransitions() {
        return after;
      }
    };
  }
}
