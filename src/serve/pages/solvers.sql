SELECT solver, count(*) AS results,
       count(*) FILTER (WHERE correct) AS correct,
       count(*) FILTER (WHERE wrong) AS wrong,
       count(*) FILTER (WHERE result = 'timeout') AS timeouts,
       count(*) FILTER (WHERE result = 'error') AS errors
FROM results GROUP BY solver ORDER BY solver
