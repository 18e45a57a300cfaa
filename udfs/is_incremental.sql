-- Has `push`, `pop` or more than one `check-sat`.
-- QLANG: isIncremental
CREATE FUNCTION is_incremental(is_incremental BOOLEAN) RETURNS BOOLEAN
RETURN $is_incremental;
