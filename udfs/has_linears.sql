-- Has `=`, `distinct`, `<`, `<=`, `>` or `>=` on integers.
-- QLANG: hasLinears
CREATE FUNCTION has_linears(int_comparisons BIGINT) RETURNS BOOLEAN
RETURN $int_comparisons > 0;
