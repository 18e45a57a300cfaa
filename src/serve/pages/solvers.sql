SELECT solver, count(*) AS results,
       count(*) FILTER (WHERE standing = 'correct') AS correct,
       count(*) FILTER (WHERE standing = 'wrong') AS wrong,
       count(*) FILTER (WHERE result = 'timeout') AS timeouts,
       count(*) FILTER (WHERE result = 'error') AS errors
FROM standings GROUP BY solver ORDER BY solver
