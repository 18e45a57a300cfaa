SELECT formula, op, sum(occurrences) AS occurrences, count(*) AS nodes FROM nodes GROUP BY formula, op
