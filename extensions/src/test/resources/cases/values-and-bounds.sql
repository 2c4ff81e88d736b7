-- Bounds must be compared as Spark SQL compares values. Each probe has a file of its own.
CREATE TABLE probes USING iceberg PARTITIONED BY (probe) AS SELECT * FROM VALUES
  (1, 'a', 4D, 'the same sixteen letters, then A', 7),
  (2, 'a', double('NaN'), 'the same sixteen letters, then B', NULL),
  (3, 'b', double('-0.0'), '～', 7),
  (4, 'b', -3D, '𝄞', 7),
  (5, NULL, NULL, NULL, 2147483647) AS t(id, probe, level, note, code);

-- NaN is above every number, and the zeros are equal.
SELECT id FROM probes WHERE level > 1e9;
-- => 2
SELECT id FROM probes WHERE level = 0D;
-- => 3
SELECT min(level), max(level), count(level) FROM probes;
-- => -3.0 | NaN | 4

-- A null passes neither a condition nor its negation.
SELECT id FROM probes WHERE NOT (probe = 'a');
-- => 3
-- => 4
SELECT id FROM probes WHERE code NOT IN (1, 2147483647);
-- => 1
-- => 3
-- => 4

-- Strings are ordered by their UTF-8 bytes, and a shortened bound is not a value.
SELECT id FROM probes WHERE note > '～';
-- => 4
SELECT max(note) FROM probes WHERE probe = 'a';
-- => the same sixteen letters, then B

-- An overflow in a row that the filter removes raises nothing.
SELECT id FROM probes WHERE id < 2 AND code + 1 > 0;
-- => 1

-- Top-N keeps nulls, ties, later keys and the offset.
SELECT id FROM probes ORDER BY code, id DESC LIMIT 3;
-- => 2
-- => 4
-- => 3
SELECT id FROM probes ORDER BY level DESC LIMIT 2 OFFSET 1;
-- => 1
-- => 3

-- Aggregates from statistics keep their SQL meaning.
SELECT count(*), max(id) FROM probes WHERE probe = 'z';
-- => 0 | NULL
SELECT count(DISTINCT code), count(*) FILTER (WHERE id > 3) FROM probes;
-- => 2 | 2
SELECT probe, grouping(probe), count(*) FROM probes GROUP BY ROLLUP (probe);
-- => a | 0 | 2
-- => b | 0 | 2
-- => NULL | 0 | 1
-- => NULL | 1 | 5
SELECT k, (SELECT count(*) FROM probes WHERE probe = k) FROM VALUES ('b'), ('z') AS t(k);
-- => b | 2
-- => z | 0

-- Two scans of one table are not the same scan.
SELECT id FROM probes WHERE probe = 'a' UNION ALL SELECT id FROM probes WHERE probe IS NULL;
-- => 1
-- => 2
-- => 5

-- A join's keys skip no row that the join keeps, and hide no null.
SELECT l.id, r.id FROM probes l LEFT JOIN (SELECT * FROM probes WHERE id = 3) r ON l.probe = r.probe WHERE l.id > 3;
-- => 4 | 3
-- => 5 | NULL
SELECT k FROM VALUES ('z') AS t(k) WHERE k NOT IN (SELECT probe FROM probes);
-- => (no rows)
SELECT l.id FROM probes l JOIN (SELECT * FROM probes WHERE id = 1) r ON l.id = r.level;
-- => 4

-- A collation, and not the bytes, decides.
SELECT count(*) FROM probes WHERE probe COLLATE UTF8_LCASE = 'B';
-- => 2
