-- Has more string variables than assertions.
CREATE FUNCTION is_wide(string_vars BIGINT, assertions BIGINT) RETURNS BOOLEAN
RETURN $string_vars > $assertions;
