SELECT i.name, o.*
FROM instances i
JOIN outcomes o ON o.formula = i.formula
WHERE o.is_current AND o.mode = 'plain'
