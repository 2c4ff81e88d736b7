/** What scans did, and why they fell back. */
@Internal
@NullMarked
package io.icebergfast.report;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
