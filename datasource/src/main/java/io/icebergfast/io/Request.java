package io.icebergfast.io;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A range that a {@link RequestScheduler} owes its caller. That scheduler's lock guards it. */
final class Request {
  final RemoteFile file;
  final long offset;
  final int length;
  final CompletableFuture<byte[]> result = new CompletableFuture<>();
  final List<Attempt> attempts = new ArrayList<>(1);
  final Retries retries;

  Request(RemoteFile file, long offset, int length, Retries retries) {
    this.file = file;
    this.offset = offset;
    this.length = length;
    this.retries = retries;
  }
}
