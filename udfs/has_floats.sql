-- Has a float or a rounding mode.
-- QLANG: hasFloats
CREATE FUNCTION has_floats(has_floats BOOLEAN) RETURNS BOOLEAN
RETURN $has_floats;
