-- Columns are found by id, and each read has the schema and the rows of its own version.
CREATE TABLE parts (id INT, old STRING, weight FLOAT, box STRUCT<side: INT NOT NULL>) USING iceberg;
INSERT INTO parts VALUES (1, 'bolt', 0.5, struct(3)), (-2, 'nut', 1.5, NULL);
ALTER TABLE parts CREATE TAG first;
ALTER TABLE parts RENAME COLUMN old TO name;
ALTER TABLE parts ADD COLUMN old STRING;
ALTER TABLE parts ALTER COLUMN id TYPE BIGINT;
ALTER TABLE parts ALTER COLUMN weight TYPE DOUBLE;
CACHE TABLE parts;
INSERT INTO parts VALUES (5000000000, 'gear', 2.25, struct(4), 'new');
SELECT count(*) FROM parts;
-- => 3
UNCACHE TABLE parts;

SELECT id, name, weight FROM parts WHERE old IS NULL;
-- => 1 | bolt | 0.5
-- => -2 | nut | 1.5
SELECT min(id), max(id), min(weight), count(old) FROM parts;
-- => -2 | 5000000000 | 0.5 | 1
SELECT id FROM parts WHERE box.side IS NULL;
-- => -2
SELECT old FROM parts VERSION AS OF 'first';
-- => bolt
-- => nut

-- Nothing cached of a dropped table serves its successor.
DROP TABLE parts;
CREATE TABLE parts USING iceberg AS SELECT 'washer' id;
SELECT * FROM parts;
-- => washer
