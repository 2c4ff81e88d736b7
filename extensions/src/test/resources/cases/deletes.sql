-- Deleted rows stay deleted, and positions stay right, across row groups, pages and splits.
CREATE TABLE seats USING iceberg TBLPROPERTIES (
  'write.delete.mode' = 'merge-on-read', 'write.parquet.row-group-size-bytes' = '2000',
  'write.parquet.page-row-limit' = '50', 'read.split.target-size' = '1500')
AS SELECT id, id % 10 aisle FROM range(0, 1000, 1, 1);
DELETE FROM seats WHERE id < 5 OR id IN (702, 999);

SELECT count(*), min(id), max(id), sum(id) FROM seats;
-- => 993 | 5 | 998 | 497789
SELECT id, _pos FROM seats WHERE id BETWEEN 701 AND 703;
-- => 701 | 701
-- => 703 | 703
SELECT count(*) FROM (SELECT id FROM seats LIMIT 8);
-- => 8

-- A deletion vector takes over the rows of the older delete file, which then count once.
ALTER TABLE seats SET TBLPROPERTIES ('format-version' = '3');
DELETE FROM seats WHERE id = 998;
SELECT count(*) FROM seats;
-- => 992
SELECT id FROM seats ORDER BY id DESC LIMIT 1;
-- => 997

-- A copy-on-write change keeps the rows that it does not match, and sees those that the source lacks.
MERGE INTO seats USING (SELECT id FROM seats WHERE id = 6) picked ON seats.id = picked.id
  WHEN MATCHED THEN UPDATE SET aisle = -1
  WHEN NOT MATCHED BY SOURCE AND seats.id > 7 THEN DELETE;
SELECT * FROM seats;
-- => 5 | 5
-- => 6 | -1
-- => 7 | 7
