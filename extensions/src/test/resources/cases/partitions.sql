-- A partition's value says less than the column does, and specs change.
CREATE TABLE trips USING iceberg PARTITIONED BY (days(start), truncate(2, dock), `fare class`) AS SELECT * FROM VALUES
  (1, TIMESTAMP'2024-06-30 18:00:00', 'ab1', '07'),
  (2, TIMESTAMP'2024-06-30 19:00:00', 'ab2', '07'),
  (3, TIMESTAMP'1969-12-31 23:59:59', 'x/%', '7') AS t(id, start, dock, `fare class`);

SELECT id FROM trips WHERE dock > 'ab1';
-- => 2
-- => 3
SELECT id FROM trips WHERE start < '1970-01-01' AND DOCK LIKE 'x/_';
-- => 3
SELECT count(*) FROM trips WHERE `fare class` = 7;
-- => 3

-- Midnight in India is 18:30 UTC, within one partition.
SET TIME ZONE 'Asia/Kolkata';
SELECT id FROM trips WHERE to_date(start) = '2024-07-01';
-- => 2
SELECT to_date(start), count(*) FROM trips GROUP BY 1;
-- => 1970-01-01 | 1
-- => 2024-06-30 | 1
-- => 2024-07-01 | 1

ALTER TABLE trips DROP PARTITION FIELD `fare class`;
INSERT INTO trips VALUES (4, NULL, 'ab1', '07'), (5, NULL, 'ab1', '9');
SELECT `fare class`, count(*) FROM trips GROUP BY 1;
-- => 07 | 3
-- => 7 | 1
-- => 9 | 1
SELECT id, _spec_id FROM trips WHERE `fare class` <> '07';
-- => 3 | 0
-- => 5 | 1
