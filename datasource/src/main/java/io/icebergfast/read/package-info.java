/** Reads files as batches. Each way of narrowing a row group's rows is one {@code Step}. */
@Internal
@NullMarked
package io.icebergfast.read;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
