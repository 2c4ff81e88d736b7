/** Filters and functions over vectors. */
@Internal
@NullMarked
package io.icebergfast.expression;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
