/** Translates Catalyst's expressions and partial aggregates to those that run on vectors. */
@Internal
@NullMarked
package io.icebergfast.extensions.vectorized;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
