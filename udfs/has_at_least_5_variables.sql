-- Five or more string variables occur.
-- QLANG: hasAtLeast5Variables
CREATE FUNCTION has_at_least_5_variables(string_vars BIGINT) RETURNS BOOLEAN
RETURN $string_vars >= 5;
