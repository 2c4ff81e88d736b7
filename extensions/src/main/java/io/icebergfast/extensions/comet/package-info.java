/** Internal. Runs DataFusion Comet's operators above fast scans. */
@Internal
@NullMarked
package io.icebergfast.extensions.comet;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
