/** EXPLAIN ANALYZE and EXPLAIN VERIFY. */
@Internal
@NullMarked
package io.icebergfast.extensions.explain;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
