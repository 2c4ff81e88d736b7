package io.icebergfast.parquet;

import io.icebergfast.io.CorruptFileException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.parquet.format.InterningProtocol;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/** Reads Parquet's structures. Parquet's own {@code Util} allocates whatever a list says it has. */
final class Thrift {
  private Thrift() {}

  static <T extends TBase<?, ?>> T read(InputStream in, T into) {
    try {
      int most = in.available();
      into.read(
          new InterningProtocol(new TCompactProtocol(new TIOStreamTransport(in), most, most)));
      return into;
    } catch (IOException | TException | RuntimeException | StackOverflowError e) {
      // Thrift skips unknown fields by recursion, and its only limit on that is the whole JVM's.
      // A negative length in such a field gives a NullPointerException.
      throw new CorruptFileException(
          "a " + into.getClass().getSimpleName() + " cannot be parsed", e);
    }
  }
}
