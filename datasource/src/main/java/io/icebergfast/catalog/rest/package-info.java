/** The REST client that limits and retries its reads, and conditional loads of tables. */
@Internal
@NullMarked
package io.icebergfast.catalog.rest;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
