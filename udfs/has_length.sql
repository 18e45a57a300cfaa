-- Has `str.len`.
-- QLANG: hasLength
CREATE FUNCTION has_length(length_ops BIGINT) RETURNS BOOLEAN
RETURN $length_ops > 0;
