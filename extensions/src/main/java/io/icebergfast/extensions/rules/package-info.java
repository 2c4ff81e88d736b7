/**
 * The analyzer and optimizer rules that prefetch tables, swap in our scan, and push work into it.
 */
@Internal
@NullMarked
package io.icebergfast.extensions.rules;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
