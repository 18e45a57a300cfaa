SELECT i.name, v.*
FROM instances i
JOIN (SELECT DISTINCT formula, verdict, basis, disputed FROM outcomes) v ON v.formula = i.formula
