-- Forced constraints bound the length of every string variable; `variables.length_bound` has the bounds.
-- QLANG: isUpperBounded
CREATE FUNCTION is_upper_bounded(is_upper_bounded BOOLEAN) RETURNS BOOLEAN
RETURN $is_upper_bounded;
