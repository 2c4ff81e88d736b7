package io.icebergfast.benchmarks;

import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Pipe;
import io.icebergfast.testkit.SparkSessions;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** A contender's Spark session in a JVM of its own, which runs the tasks that it is sent. */
final class SparkJvm implements AutoCloseable {
  /** Work for the other JVM. All that it captures and returns must be serializable. */
  interface Task<T extends Serializable> extends Serializable {
    T run(SparkSession spark) throws Exception;
  }

  /** A task without a result. */
  interface Action extends Serializable {
    void run(SparkSession spark) throws Exception;
  }

  private record Settings(Map<String, String> values) implements Serializable {}

  private record Failure(String stackTrace) implements Serializable {}

  private final ChildJvm child;

  /** Keeps the JVM's log and its disk cache in {@code directory}. */
  SparkJvm(Contender contender, Lake lake, Path directory) {
    Map<String, String> settings = new HashMap<>(lake.sparkSettings("lake"));
    String classPath = System.getProperty("java.class.path");
    for (Path jar : contender.jars()) {
      classPath += File.pathSeparator + jar;
      settings.put("spark.icebergfast.cache.disk.dir", diskCache(directory).toString());
    }
    settings.putAll(contender.settings());
    List<String> arguments = new ArrayList<>(List.of("-Xmx6g", "-Duser.timezone=UTC"));
    arguments.addAll(Build.CURRENT.sparkJvmOptions());
    arguments.addAll(contender.jvmOptions());
    arguments.addAll(List.of("-cp", classPath, SparkJvm.class.getName()));
    child = new ChildJvm(arguments, directory.resolve(contender.name() + ".log"));
    child.ask(new Settings(settings), Boolean.class);
  }

  static Path diskCache(Path directory) {
    return directory.resolve("disk-cache").toAbsolutePath();
  }

  <T extends Serializable> T call(Class<T> type, Task<T> task) {
    Object reply = child.ask(task, Object.class);
    if (reply instanceof Failure failure) {
      throw new IllegalStateException(failure.stackTrace());
    }
    return type.cast(reply);
  }

  void run(Action action) {
    call(
        Boolean.class,
        spark -> {
          action.run(spark);
          return true;
        });
  }

  @Override
  public void close() {
    child.close();
  }

  public static void main(String[] arguments) {
    int status = 0;
    try {
      serve(Pipe.toParent());
    } catch (EOFException parentDone) {
      // The normal end. Spark's shutdown hook stops the session.
    } catch (Throwable e) {
      e.printStackTrace();
      status = 1;
    }
    System.exit(status);
  }

  private static void serve(Pipe parent) throws IOException {
    SparkSession spark =
        SparkSessions.untuned(((Settings) parent.receive()).values()).getOrCreate();
    parent.send(true);
    while (true) {
      parent.send(attempt((Task<?>) parent.receive(), spark));
    }
  }

  private static Serializable attempt(Task<?> task, SparkSession spark) {
    try {
      return task.run(spark);
    } catch (Exception | LinkageError e) {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      return new Failure(trace.toString());
    }
  }
}
