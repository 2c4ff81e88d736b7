/** Loading and caching tables, prefetch, and recovery from an expired snapshot. */
@Internal
@NullMarked
package io.icebergfast.catalog;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
