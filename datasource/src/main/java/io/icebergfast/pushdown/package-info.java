/** What a scan was asked to do. */
@Internal
@NullMarked
package io.icebergfast.pushdown;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
