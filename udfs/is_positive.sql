-- No word equation or membership stands under negative or mixed polarity; `distinct` counts as a negated
-- `=`.
-- QLANG: isPositive
CREATE FUNCTION is_positive(is_positive BOOLEAN) RETURNS BOOLEAN
RETURN $is_positive;
