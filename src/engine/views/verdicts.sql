SELECT i.name, v.*
FROM instances i
JOIN (SELECT DISTINCT formula, verdict, basis, disputed, verdict_without_status FROM outcomes WHERE mode = 'plain') v
  ON v.formula = i.formula
