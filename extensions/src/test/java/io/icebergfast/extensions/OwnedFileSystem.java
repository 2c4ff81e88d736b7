package io.icebergfast.extensions;

import java.io.IOException;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Local files under the scheme {@code owned}. Like HDFS's client it fixes its user when it is made,
 * and the manifests of a table named {@code of_USER} open only for that user.
 */
public final class OwnedFileSystem extends RawLocalFileSystem {
  private static final Pattern PRIVATE = Pattern.compile("/of_(\\w+)/metadata/.*\\.avro");

  private String user = "";

  @Override
  public void initialize(URI uri, Configuration conf) throws IOException {
    super.initialize(uri, conf);
    user = UserGroupInformation.getCurrentUser().getUserName();
  }

  @Override
  public URI getUri() {
    return URI.create("owned:///");
  }

  @Override
  public void setPermission(Path path, FsPermission permission) {}

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    Matcher owner = PRIVATE.matcher(path.toString());
    if (owner.find() && !owner.group(1).equals(user)) {
      throw new AccessControlException("Permission denied: user=" + user);
    }
    return super.open(path, bufferSize);
  }
}
