package io.icebergfast.io;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.PrivilegedAction;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.hadoop.security.UserGroupInformation;

/** The user who asked for some work. A pool's thread would run it as its own creator. */
public final class HadoopUser {
  private final UserGroupInformation user;
  // A user's FileIO or catalog may come from --jars.
  private final ClassLoader classLoader = Thread.currentThread().getContextClassLoader();

  private HadoopUser(UserGroupInformation user) {
    this.user = user;
  }

  public static HadoopUser current() {
    try {
      return new HadoopUser(UserGroupInformation.getCurrentUser());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As in Hadoop's cache of file systems, two logins of one name differ: their tokens may. */
  public String id() {
    return user.getUserName() + "#" + user.hashCode();
  }

  <T> T call(Supplier<T> work) {
    return user.doAs((PrivilegedAction<T>) work::get);
  }

  /** A pool, with all work that is given to it this way run as this user. */
  public Executor on(Executor pool) {
    return work ->
        pool.execute(
            () -> {
              Thread.currentThread().setContextClassLoader(classLoader);
              var unused =
                  call(
                      () -> {
                        work.run();
                        return true;
                      });
            });
  }
}
