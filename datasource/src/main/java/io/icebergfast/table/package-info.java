/** A pinned version of a table, and the one class that reaches Iceberg's private members. */
@Internal
@NullMarked
package io.icebergfast.table;

import io.icebergfast.config.Internal;
import org.jspecify.annotations.NullMarked;
