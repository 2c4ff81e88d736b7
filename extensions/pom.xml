<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.icebergfast</groupId>
    <artifactId>iceberg-fast-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>iceberg-fast-extensions</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.icebergfast</groupId>
      <artifactId>iceberg-fast-datasource</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.line}</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-spark-runtime-${spark.line}_${scala.line}</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-aws-bundle</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.icebergfast</groupId>
      <artifactId>iceberg-fast-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>slow</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <!-- A JVM like a user's: the optimising compiler, and none of our settings changed. -->
              <execution>
                <id>our-defaults</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <argLine>${test.jvm.options}</argLine>
                  <groups>our-defaults</groups>
                  <excludedGroups>none</excludedGroups>
                  <systemPropertyVariables combine.self="override"/>
                </configuration>
              </execution>
              <!-- The only JVM that has Comet on its class path. -->
              <execution>
                <id>comet</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <groups>comet</groups>
                  <excludedGroups>none</excludedGroups>
                  <additionalClasspathDependencies combine.children="append">
                    <dependency>
                      <groupId>org.apache.datafusion</groupId>
                      <artifactId>comet-spark-spark${spark.line}_${scala.line}</artifactId>
                      <version>${comet.version}</version>
                      <exclusions>
                        <exclusion>
                          <groupId>*</groupId>
                          <artifactId>*</artifactId>
                        </exclusion>
                      </exclusions>
                    </dependency>
                  </additionalClasspathDependencies>
                  <systemPropertyVariables>
                    <spark.plugins>org.apache.spark.CometPlugin</spark.plugins>
                    <spark.shuffle.manager>org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager</spark.shuffle.manager>
                    <spark.memory.offHeap.enabled>true</spark.memory.offHeap.enabled>
                    <spark.memory.offHeap.size>2g</spark.memory.offHeap.size>
                  </systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
