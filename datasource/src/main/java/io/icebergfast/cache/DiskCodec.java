package io.icebergfast.cache;

import java.util.function.BiConsumer;
import java.util.function.Function;

/** How one kind of value lies in the disk cache. */
public record DiskCodec<T>(BiConsumer<T, EntryWriter> writer, Function<EntryReader, T> reader) {}
