-- No string variable occurs more than twice; true when there is none.
-- QLANG: isQuadratic
CREATE FUNCTION is_quadratic(max_var_occurrences BIGINT) RETURNS BOOLEAN
RETURN $max_var_occurrences <= 2;
