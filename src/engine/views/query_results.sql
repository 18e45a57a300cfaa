SELECT i.name, o.*
FROM instances i
JOIN query_outcomes o ON o.formula = i.formula
WHERE o.is_current
