-- Each count is that of the condition which its link has.
SELECT benchmark, logic, family, error IS NOT NULL AS is_unreadable, count(*) AS instances, sum(bytes) AS bytes,
       count(error) AS unreadable,
       count(*) FILTER (WHERE NOT has_content) AS absent,
       count(*) FILTER (WHERE is_solved) AS solved,
       count(*) FILTER (WHERE NOT is_solved) AS unsolved,
       count(*) FILTER (WHERE is_disputed) AS disputed,
       count(*) FILTER (WHERE has_strings) AS strings,
       count(*) FILTER (WHERE has_linears) AS integers,
       count(*) FILTER (WHERE has_reals) AS reals,
       count(*) FILTER (WHERE has_bit_vectors) AS bit_vectors,
       count(*) FILTER (WHERE has_floats) AS floats,
       count(*) FILTER (WHERE has_arrays) AS arrays,
       count(*) FILTER (WHERE has_datatypes) AS datatypes,
       count(*) FILTER (WHERE has_functions) AS functions,
       count(*) FILTER (WHERE has_quantifiers) AS quantifiers
FROM instances
LEFT JOIN (
    SELECT formula, bool_or(standing = 'correct') AS is_solved, bool_or(disputed) AS is_disputed
    FROM outcomes WHERE is_current AND mode = 'plain' GROUP BY formula
) USING (formula)
GROUP BY 1, 2, 3, 4
