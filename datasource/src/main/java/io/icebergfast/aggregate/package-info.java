/** Partial aggregation over vectors. */
@Internal
@NullMarked
package io.icebergfast.aggregate;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
