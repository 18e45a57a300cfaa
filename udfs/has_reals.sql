-- Has a term of the sort Real.
-- QLANG: hasReals
CREATE FUNCTION has_reals(has_reals BOOLEAN) RETURNS BOOLEAN
RETURN $has_reals;
