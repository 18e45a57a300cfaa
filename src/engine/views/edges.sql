-- Unnesting in the SELECT list is linear; a join on array_has would be quadratic.
SELECT formula, node AS parent, op AS parent_op,
       unnest(generate_series(1, CAST(cardinality(children) AS BIGINT))) AS position,
       unnest(children) AS child
FROM nodes
WHERE height > 0
