package io.icebergfast.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of an Avro schema that decoding needs. */
record AvroType(Kind kind, int fieldId, AvroType[] parts, int size) {
  enum Kind {
    NULL,
    BOOLEAN,
    LONG,
    FLOAT,
    DOUBLE,
    BYTES,
    FIXED,
    RECORD,
    ARRAY,
    MAP,
    UNION
  }

  private static final ObjectMapper JSON = new ObjectMapper();

  /** Where {@code prefixed}, a fixed of no logical type is taken to follow its length. */
  static AvroType parse(byte[] json, boolean prefixed) {
    try {
      return parse(JSON.readTree(json), prefixed, new HashMap<>());
    } catch (IOException e) {
      throw new CorruptFileException("its schema is not JSON", e);
    }
  }

  private static JsonNode required(JsonNode node, String key) {
    if (!node.has(key)) {
      throw new CorruptFileException("a part of its schema lacks its " + key);
    }
    return node.get(key);
  }

  private static AvroType parse(JsonNode node, boolean prefixed, Map<String, AvroType> named) {
    List<AvroType> parts = new ArrayList<>();
    if (node.isArray()) {
      node.forEach(branch -> parts.add(parse(branch, prefixed, named)));
      return new AvroType(Kind.UNION, -1, parts.toArray(AvroType[]::new), 0);
    }
    if (node.isObject() && !node.path("type").isTextual()) {
      return parse(required(node, "type"), prefixed, named);
    }
    String name = (node.isObject() ? node.path("type") : node).asText();
    Kind kind =
        switch (name) {
          case "int", "long", "enum" -> Kind.LONG;
          case "string", "bytes" -> Kind.BYTES;
          case "fixed" -> prefixed && !node.has("logicalType") ? Kind.BYTES : Kind.FIXED;
          case "null", "boolean", "float", "double", "record", "array", "map" ->
              Kind.valueOf(name.toUpperCase(Locale.ROOT));
          default -> null;
        };
    if (kind == null) {
      AvroType known = named.get(name.substring(name.lastIndexOf('.') + 1));
      // Records that repeat records could double in size at each level.
      if (known == null || Arrays.stream(known.parts).anyMatch(AvroType::holdsRecord)) {
        throw new CorruptFileException("its schema cannot refer to " + name);
      }
      return known;
    }
    for (JsonNode field : node.path("fields")) {
      AvroType type = parse(required(field, "type"), prefixed, named);
      parts.add(new AvroType(type.kind, field.path("field-id").asInt(-1), type.parts, type.size));
    }
    if (kind == Kind.ARRAY || kind == Kind.MAP) {
      parts.add(parse(required(node, kind == Kind.ARRAY ? "items" : "values"), prefixed, named));
      if (parts.get(0).takesNoBytes()) {
        throw new CorruptFileException("its schema has an array of nothing");
      }
    }
    AvroType type =
        new AvroType(kind, -1, parts.toArray(AvroType[]::new), node.path("size").asInt());
    String own = node.path("name").asText();
    named.put(own.substring(own.lastIndexOf('.') + 1), type);
    return type;
  }

  private boolean holdsRecord() {
    return kind == Kind.RECORD || Arrays.stream(parts).anyMatch(AvroType::holdsRecord);
  }

  private boolean takesNoBytes() {
    return kind == Kind.NULL
        || (kind == Kind.FIXED && size == 0)
        || (kind == Kind.RECORD && Arrays.stream(parts).allMatch(AvroType::takesNoBytes));
  }

  /** The type of the next value: a union's branch, whose number this reads, or else this type. */
  AvroType next(ByteReader in) {
    if (kind != Kind.UNION) {
      return this;
    }
    long branch = in.zigzagVarint();
    if (branch < 0 || branch >= parts.length) {
      throw new CorruptFileException("a union has no branch " + branch);
    }
    return parts[(int) branch];
  }

  /** The number of items in the next block of an array or map; zero at its end. */
  static long items(ByteReader in) {
    long count = in.zigzagVarint();
    if (count < 0) {
      in.zigzagVarint();
    }
    if (count > in.remaining() || count < -in.remaining()) {
      throw new CorruptFileException("an array is longer than its block");
    }
    return Math.abs(count);
  }

  /** The length of the next bytes, string or fixed. */
  int length(ByteReader in) {
    long length = kind == Kind.FIXED ? size : in.zigzagVarint();
    if (size > 0 && length != size) {
      throw new CorruptFileException("a fixed value does not follow its length");
    }
    // No block is this long, so the read that follows refuses it.
    return length == (int) length ? (int) length : Integer.MAX_VALUE;
  }

  void skip(ByteReader in) {
    switch (kind) {
      case NULL -> {}
      case BOOLEAN -> in.skip(1);
      case LONG -> in.zigzagVarint();
      case FLOAT -> in.skip(Float.BYTES);
      case DOUBLE -> in.skip(Double.BYTES);
      case BYTES, FIXED -> in.skip(length(in));
      case UNION -> next(in).skip(in);
      case RECORD -> {
        for (AvroType field : parts) {
          field.skip(in);
        }
      }
      case ARRAY, MAP -> {
        for (long left = items(in); left > 0; left = left == 1 ? items(in) : left - 1) {
          in.skip(kind == Kind.MAP ? in.zigzagVarint() : 0);
          parts[0].skip(in);
        }
      }
    }
  }

  /** The next value as objects, a record as a map by field id. For what is rare or small. */
  @Nullable Object read(ByteReader in) {
    return switch (kind) {
      case UNION -> next(in).read(in);
      case BOOLEAN -> in.unsignedByte() != 0;
      case LONG -> in.zigzagVarint();
      case BYTES, FIXED -> in.slice(length(in)).copy();
      case RECORD -> {
        Map<Integer, @Nullable Object> fields = new HashMap<>();
        for (AvroType field : parts) {
          fields.put(field.fieldId, field.read(in));
        }
        yield fields;
      }
      case ARRAY -> {
        List<@Nullable Object> values = new ArrayList<>();
        for (long left = items(in); left > 0; left = left == 1 ? items(in) : left - 1) {
          values.add(parts[0].read(in));
        }
        yield values;
      }
      default -> {
        skip(in);
        yield null;
      }
    };
  }
}
