package io.icebergfast.runtime;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIf;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

@Tag("slow")
@EnabledIf(value = "dockerRuns", disabledReason = "LocalStack needs Docker, and none is running")
class LocalStackStorageTest extends StorageSuite {
  private static final int PORT = 4566;

  private GenericContainer<?> localStack;

  /**
   * Testcontainers is slow and loud about a missing Docker, so it is asked only if there is a sign
   * of one.
   */
  static boolean dockerRuns() {
    boolean installed =
        System.getenv("DOCKER_HOST") != null
            || Files.exists(Path.of("/var/run/docker.sock"))
            || Files.exists(Path.of(System.getProperty("user.home"), ".docker/run/docker.sock"));
    return installed && DockerClientFactory.instance().isDockerAvailable();
  }

  @Override
  Server server() {
    localStack = new GenericContainer<>("localstack/localstack:4.4.0");
    localStack
        .withEnv("SERVICES", "s3")
        .withExposedPorts(PORT)
        .waitingFor(Wait.forLogMessage(".*Ready\\.\n", 1))
        .start();
    return new Server(
        "http://" + localStack.getHost() + ":" + localStack.getMappedPort(PORT), "test", "test");
  }

  @AfterAll
  void stopContainer() {
    if (localStack != null) {
      localStack.stop();
    }
  }
}
