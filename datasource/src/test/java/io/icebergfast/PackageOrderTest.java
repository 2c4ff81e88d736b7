package io.icebergfast;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.spark.FastSource;
import io.icebergfast.table.IcebergInternals;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackageOrderTest {
  private static final List<String> ORDER =
      Stream.of(
              "config",
              "metrics",
              "vector",
              "predicate",
              "expression",
              "aggregate",
              "pushdown",
              "io",
              "cache",
              "parquet",
              "manifest",
              "table",
              "catalog",
              "plan",
              "read",
              "deletes",
              "report",
              "scan",
              "spark")
          .map(name -> "io.icebergfast." + name + "..")
          .toList();
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(FastSource.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packagesImportOnlyFromThoseBeforeThem() {
    for (int i = 0; i < ORDER.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(ORDER.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(ORDER.subList(i + 1, ORDER.size()).toArray(String[]::new))
          .check(MAIN);
    }
  }

  @Test
  void theRestClientDependsOnTheCatalogAndNotTheOtherWay() {
    noClasses()
        .that()
        .resideInAPackage("io.icebergfast.catalog")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.icebergfast.catalog.rest")
        .check(MAIN);
  }

  @Test
  void oneClassUsesReflection() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(IcebergInternals.class)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.iceberg.common..", "org.apache.commons.lang3.reflect..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Field.class, Method.class)
        .check(MAIN);
  }

  @Test
  void oneObjectOwnsWhatBelongsToTheJvm() {
    fields().that().areStatic().should().beFinal().check(MAIN);
    noFields()
        .that()
        .areStatic()
        .should()
        .haveRawType(
            resideInAnyPackage("java.util.concurrent..", "com.github.benmanes..")
                .or(assignableTo(ThreadLocal.class)))
        .check(MAIN);

    noClasses()
        .that()
        .doNotBelongToAnyOf(FastRuntime.class)
        .should()
        .callMethod(ReadResources.class, "create")
        .check(MAIN);
  }

  @Test
  void everyPackageHasItsPlaceInTheOrder() {
    classes().should().resideInAnyPackage(ORDER.toArray(String[]::new)).check(MAIN);
  }

  @Test
  void catalystPlansAndRulesAreLeftToTheExtensions() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.spark.sql.catalyst.plans..", "org.apache.spark.sql.catalyst.rules..")
        .check(MAIN);
  }
}
