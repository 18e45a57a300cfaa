-- Has an array.
-- QLANG: hasArrays
CREATE FUNCTION has_arrays(has_arrays BOOLEAN) RETURNS BOOLEAN
RETURN $has_arrays;
