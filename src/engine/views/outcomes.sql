-- The one definition of medians, verdicts and who is right.
WITH counted AS (
    SELECT run, formula, solver, version, arguments, rlimit, result, seconds, time_limit, memory_limit,
           model_check, started, result IN ('sat', 'unsat') AS decided
    FROM runs
    WHERE NOT outdated
), limited AS (
    SELECT *,
           rank() OVER (PARTITION BY formula, solver, version, arguments, rlimit
                        ORDER BY time_limit DESC NULLS LAST, memory_limit DESC NULLS LAST) AS generosity,
           max(started) OVER (PARTITION BY formula, solver, version, arguments, rlimit) AS latest
    FROM counted
), ranked AS (
    -- A run that gave up under tighter limits than another says nothing new.
    SELECT *,
           row_number() OVER by_speed AS place,
           lead(CASE WHEN decided THEN seconds END) OVER by_speed AS next_seconds,
           count(*) OVER (PARTITION BY formula, solver, version, arguments, rlimit) AS repetitions
    FROM limited
    WHERE decided OR generosity = 1
    WINDOW by_speed AS (PARTITION BY formula, solver, version, arguments, rlimit
                        ORDER BY decided DESC, seconds NULLS LAST, run)
), medians AS (
    SELECT formula, solver, version, arguments, rlimit, result, time_limit, memory_limit, model_check,
           repetitions, decided,
           CASE WHEN repetitions % 2 = 0 THEN (seconds + coalesce(next_seconds, seconds)) / 2
                ELSE seconds END AS seconds,
           coalesce(model_check = 'invalid', false) AS invalid,
           row_number() OVER (PARTITION BY formula, solver
                              ORDER BY latest DESC, version, arguments, rlimit) = 1 AS is_current
    FROM ranked
    WHERE place = (repetitions + 1) / 2
), votes AS (
    SELECT formula,
           count(*) FILTER (WHERE result = 'sat' AND NOT invalid) AS sat,
           count(*) FILTER (WHERE result = 'unsat') AS unsat,
           bool_or(result = 'sat') AND bool_or(result = 'unsat') AS disputed
    FROM medians
    WHERE is_current
    GROUP BY formula
), witnessed AS (
    SELECT DISTINCT formula FROM counted WHERE model_check = 'valid'
), known AS (
    -- Origins that contradict each other leave no reference.
    SELECT formula, min(answer) AS answer FROM answers GROUP BY formula HAVING min(answer) = max(answer)
), judged AS (
    SELECT v.formula, v.disputed,
           CASE WHEN w.formula IS NOT NULL THEN 'sat'
                WHEN k.answer IS NOT NULL THEN k.answer
                WHEN sat > unsat THEN 'sat'
                WHEN unsat > sat THEN 'unsat' END AS verdict,
           CASE WHEN w.formula IS NOT NULL THEN 'model'
                WHEN k.answer IS NOT NULL THEN 'reference'
                WHEN sat + unsat = 1 THEN 'single'
                WHEN sat <> unsat THEN 'majority' END AS basis
    FROM votes v
    LEFT JOIN witnessed w ON w.formula = v.formula
    LEFT JOIN known k ON k.formula = v.formula
), marked AS (
    SELECT m.*, j.verdict, j.basis, j.disputed,
           coalesce(m.result = j.verdict, false) AND NOT m.invalid AS correct,
           coalesce(m.decided AND m.result <> j.verdict, false) OR m.invalid AS wrong
    FROM medians m
    JOIN judged j ON j.formula = m.formula
)
SELECT *, CASE WHEN decided AND NOT wrong THEN seconds ELSE 2 * time_limit END AS par2
FROM marked
