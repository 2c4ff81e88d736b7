-- Imported files have no field ids, and store timestamps in other units. A file can be listed twice.
SET spark.sql.parquet.outputTimestampType = INT96;
CREATE TABLE spark_catalog.default.legacy USING parquet AS SELECT 1 id, TIMESTAMP'1999-12-31 23:59:59.5' seen;
SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MILLIS;
INSERT INTO spark_catalog.default.legacy VALUES (2, TIMESTAMP'2021-02-03 04:05:06.007');
CREATE TABLE sightings (id INT, seen TIMESTAMP) USING iceberg TBLPROPERTIES ('write.format.default' = 'avro');
CALL c.system.add_files('db.sightings', 'spark_catalog.default.legacy');

SELECT id FROM sightings WHERE seen > '2021-01-01';
-- => 2
SELECT min(seen), max(seen) FROM sightings;
-- => 1999-12-31 23:59:59.5 | 2021-02-03 04:05:06.007

CALL c.system.add_files(table => 'db.sightings', source_table => 'spark_catalog.default.legacy', check_duplicate_files => false);
INSERT INTO sightings VALUES (3, NULL), (0, NULL);
SET spark.icebergfast.fallback = allow;
SELECT id FROM sightings WHERE id > 1;
-- => 2
-- => 2
-- => 3
