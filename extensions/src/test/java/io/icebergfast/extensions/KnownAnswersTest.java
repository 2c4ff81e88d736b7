package io.icebergfast.extensions;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The project's own SQL cases. Their rows follow from Spark SQL's rules, and from no reader. */
final class KnownAnswersTest {
  @TestFactory
  Stream<DynamicTest> everyQueryReturnsItsKnownRows() throws IOException {
    return SqlCases.in(Path.of("src/test/resources/cases"));
  }
}
