-- Each count is that of the condition which its link has.
SELECT benchmark, logic, family, error, count(*) AS instances, sum(bytes) AS bytes,
       count(error) AS unreadable,
       count(*) FILTER (WHERE NOT has_content) AS absent,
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
GROUP BY 1, 2, 3, 4
