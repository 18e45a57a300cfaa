-- An instance earlier in the order of names has the same `shape_hash`.
-- QLANG: isDuplicate
CREATE FUNCTION is_duplicate(is_duplicate BOOLEAN) RETURNS BOOLEAN
RETURN $is_duplicate;
