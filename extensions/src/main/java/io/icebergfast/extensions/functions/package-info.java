/** The table functions that show scans and caches. */
@Internal
@NullMarked
package io.icebergfast.extensions.functions;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
