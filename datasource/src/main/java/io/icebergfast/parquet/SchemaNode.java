package io.icebergfast.parquet;

import io.icebergfast.config.Limits;
import io.icebergfast.io.CorruptFileException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;

/**
 * A field of a file's schema.
 *
 * @param definition the definition level from which this field is present
 * @param repetition how many repeated fields lie on the path to it, itself included
 * @param column a leaf's place among the chunks of a row group, or -1 for a group
 */
public record SchemaNode(
    SchemaElement element, List<SchemaNode> children, int definition, int repetition, int column) {

  static SchemaNode parse(List<SchemaElement> elements, Limits limits) {
    Iterator<SchemaElement> remaining = elements.iterator();
    SchemaElement root = next(remaining);
    return new SchemaNode(
        root, children(root, remaining, 0, 0, new AtomicInteger(), 0, limits), 0, 0, -1);
  }

  private static List<SchemaNode> children(
      SchemaElement parent,
      Iterator<SchemaElement> remaining,
      int definition,
      int repetition,
      AtomicInteger columns,
      int depth,
      Limits limits) {
    limits.checkNesting(depth);
    List<SchemaNode> children = new ArrayList<>();
    for (int i = 0; i < parent.num_children; i++) {
      SchemaElement child = next(remaining);
      int defined = definition + (child.repetition_type == FieldRepetitionType.REQUIRED ? 0 : 1);
      int repeated = repetition + (child.repetition_type == FieldRepetitionType.REPEATED ? 1 : 0);
      int column = child.num_children == 0 && child.isSetType() ? columns.getAndIncrement() : -1;
      children.add(
          new SchemaNode(
              child,
              children(child, remaining, defined, repeated, columns, depth + 1, limits),
              defined,
              repeated,
              column));
    }
    return List.copyOf(children);
  }

  private static SchemaElement next(Iterator<SchemaElement> remaining) {
    if (!remaining.hasNext()) {
      throw new CorruptFileException("its schema ends too soon");
    }
    SchemaElement element = remaining.next();
    if (element.type == Type.FIXED_LEN_BYTE_ARRAY && element.type_length < 0) {
      throw new CorruptFileException("column " + element.name + " has a negative width");
    }
    return element;
  }

  public String name() {
    return element.name;
  }

  public boolean hasId(int fieldId) {
    return element.isSetField_id() && element.field_id == fieldId;
  }

  /** Whether any field below this one has an id. */
  public boolean hasIds() {
    return children.stream().anyMatch(child -> child.element.isSetField_id() || child.hasIds());
  }

  public boolean isLeaf() {
    return column >= 0;
  }

  /** Whether it has Parquet's null type, which holds only nulls whatever it is stored as. */
  public boolean hasNullType() {
    return isLeaf() && element.isSetLogicalType() && element.logicalType.isSetUNKNOWN();
  }

  public boolean isRepeated() {
    return element.repetition_type == FieldRepetitionType.REPEATED;
  }

  public Stream<SchemaNode> leaves() {
    return isLeaf() ? Stream.of(this) : children.stream().flatMap(SchemaNode::leaves);
  }
}
