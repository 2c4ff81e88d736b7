/** Passes the keys of a join's one side to the scans of its other. */
@Internal
@NullMarked
package io.icebergfast.extensions.joins;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
