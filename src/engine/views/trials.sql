SELECT i.name, r.formula, r.solver, r.version, r.repetition AS trial, r.perturbation, r.result, r.seconds, r.time_limit, r.run
FROM instances i
JOIN side_runs r ON r.formula = i.formula
WHERE r.mode = 'trial' 
