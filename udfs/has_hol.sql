-- Has `str.at`, `substr`, `prefixof`, `suffixof`, `contains`, `indexof`, one of the four `replace`
-- functions, `to_int` or `from_int`.
-- QLANG: hasHOL
CREATE FUNCTION has_hol(has_hol BOOLEAN) RETURNS BOOLEAN
RETURN $has_hol;
