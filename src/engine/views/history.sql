SELECT i.name, i.formula, years.first_run, years.last_run, years.first_solved, latest.rating
FROM instances i
JOIN (
  SELECT o.formula, min(e.year) AS first_run, max(e.year) AS last_run, min(CASE WHEN o.correct THEN e.year END) AS first_solved
  FROM outcomes o
  JOIN (SELECT n.solver, v.year FROM entrants n JOIN evaluations v ON v.evaluation = n.evaluation) e ON e.solver = o.solver
  GROUP BY o.formula
) years ON years.formula = i.formula
LEFT JOIN (
  SELECT r.formula, last_value(r.rating ORDER BY e.year NULLS FIRST, e.date, e.evaluation) AS rating
  FROM ratings r
  JOIN evaluations e ON e.evaluation = r.evaluation
  GROUP BY r.formula
) latest ON latest.formula = i.formula
