package io.icebergfast.extensions;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The known answers in the shared folder: each file is one way in which a reader has returned wrong
 * rows.
 */
class SharedCasesTest {
  private static final Path CASES =
      Path.of(System.getProperty("shared.dir", "../../shared"), "cases");

  @TestFactory
  Stream<DynamicTest> everyQueryReturnsItsKnownRows() throws IOException {
    if (Files.isDirectory(CASES)) {
      return SqlCases.in(CASES);
    }
    // Maven prints no reason for a skip, and does not count a factory that aborts as skipped.
    String notice =
        "SKIPPED: the shared SQL cases, because there is no folder "
            + CASES.toAbsolutePath().normalize();
    System.out.println(notice);
    return Stream.of(DynamicTest.dynamicTest("cases", () -> abort(notice)));
  }
}
