package io.icebergfast.extensions;

import org.junit.jupiter.api.Tag;

/** The known answers, with Comet's operators above our scan. */
@Tag("comet")
final class CometCasesTest extends SharedCasesTest {}
