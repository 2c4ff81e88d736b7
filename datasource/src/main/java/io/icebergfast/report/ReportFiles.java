package io.icebergfast.report;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.io.HadoopUser;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes an application's report as JSON lines. Nothing that goes wrong here reaches the job. */
final class ReportFiles {
  private static final Logger LOG = LoggerFactory.getLogger(ReportFiles.class);

  /** Raise it when a field is removed or changes its meaning. */
  private static final int FORMAT_VERSION = 1;

  // Hadoop gives a shutdown hook 30 seconds.
  private static final long TIMEOUT_SECONDS = 20;
  private final String applicationId;
  private final String applicationName;
  private final Configuration hadoop;
  private final Map<String, Executor> writers = new HashMap<>();

  ReportFiles(SparkContext spark) {
    this.applicationId = spark.applicationId();
    this.applicationName = spark.appName();
    this.hadoop = spark.hadoopConfiguration();
    writers.put(
        spark.conf().get(Settings.SESSION_PREFIX + Options.REPORT_DIR.key(), ""),
        ReportFiles::onNewThread);
  }

  /** A folder that a session names gets only that session's scans, and is written as its user. */
  String directory(Settings settings) {
    String directory = settings.get(Options.REPORT_DIR);
    writers.computeIfAbsent(directory, unused -> HadoopUser.current().on(ReportFiles::onNewThread));
    return directory;
  }

  void write(Map<ReportLine, Map<String, Long>> lines) {
    String ended = Instant.now().toString();
    Map<String, List<Map<String, @Nullable Object>>> byDirectory = new HashMap<>();
    lines.forEach(
        (line, sums) -> {
          Map<String, @Nullable Object> fields = new LinkedHashMap<>();
          fields.put("format_version", FORMAT_VERSION);
          fields.put("app_id", applicationId);
          fields.put("app_name", applicationName);
          fields.put("ended", ended);
          fields.putAll(line.keys());
          fields.putAll(sums);
          byDirectory.computeIfAbsent(line.directory(), unused -> new ArrayList<>()).add(fields);
        });
    byDirectory.remove("");
    byDirectory.entrySet().stream()
        .map(
            file ->
                CompletableFuture.runAsync(
                        () -> write(file.getKey(), file.getValue()),
                        requireNonNull(writers.get(file.getKey())))
                    .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .exceptionally(
                        failure -> {
                          LOG.warn(
                              "Cannot write the report of iceberg-fast to {}: {}. Check {}{}.",
                              file.getKey(),
                              ExceptionUtils.getRootCauseMessage(failure),
                              Settings.SESSION_PREFIX,
                              Options.REPORT_DIR.key());
                          return null;
                        }))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private void write(String directory, List<Map<String, @Nullable Object>> lines) {
    // The attempts of an application share its id.
    Path file =
        new Path(
            directory,
            applicationId.replaceAll("[^\\w-]", "-") + "-" + UUID.randomUUID() + ".json");
    ObjectMapper json = new ObjectMapper();
    try (OutputStream out = file.getFileSystem(hadoop).create(file, false)) {
      for (Map<String, @Nullable Object> line : lines) {
        out.write(json.writeValueAsBytes(line));
        out.write('\n');
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void onNewThread(Runnable work) {
    Thread thread = new Thread(work, "iceberg-fast-report");
    thread.setDaemon(true);
    thread.start();
  }
}
