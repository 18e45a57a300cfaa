-- Has `str.in_re`.
-- QLANG: hasRegex
CREATE FUNCTION has_regex(memberships BIGINT) RETURNS BOOLEAN
RETURN $memberships > 0;
