/** Spark's ScanBuilder, Scan and readers, and the translation of its predicates. */
@Internal
@NullMarked
package io.icebergfast.scan;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
