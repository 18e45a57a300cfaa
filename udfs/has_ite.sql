-- Has `ite` of any sort.
-- QLANG: hasIte
CREATE FUNCTION has_ite(has_ite BOOLEAN) RETURNS BOOLEAN
RETURN $has_ite;
