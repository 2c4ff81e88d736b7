package io.icebergfast.extensions;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.shortcuts.FindShortcuts;
import io.icebergfast.extensions.shortcuts.PruneByJoinKeys;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.BoxedUnit;

/** All that we add to a session. It stands apart so that the wrong Spark never has to link it. */
final class Hooks {
  private Hooks() {}

  static void inject(SparkSessionExtensions extensions) {
    if (!Nodes.injectBeforeResolution(extensions, PrefetchTables::new)) {
      extensions.injectParser(PrefetchingParser::new);
    }
    if (TellVersionsApart.isNeeded()) {
      extensions.injectPlanNormalizationRule(spark -> new TellVersionsApart());
    }
    extensions.injectPlanNormalizationRule(spark -> new MarkSampledScans());
    extensions.injectPreCBORule(SwapTables::new);
    extensions.injectPreCBORule(PrefetchManifests::new);
    extensions.injectPreCBORule(FindShortcuts::new);
    extensions.injectCheckRule(
        spark ->
            plan -> {
              PruneByJoinKeys.install(spark);
              return BoxedUnit.UNIT;
            });
    extensions.injectParser(ExplainParser::new);
    ScansFunction.register(extensions);
    CacheFunctions.register(extensions);
  }
}
