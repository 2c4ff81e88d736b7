package io.icebergfast.runtime;

import io.icebergfast.testkit.Lake;

class LakeStorageTest extends StorageSuite {
  @Override
  Server server() {
    return new Server(Lake.shared().s3Endpoint().toString(), "local-lake-key", "local-lake-secret");
  }
}
