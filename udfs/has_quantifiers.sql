-- Has `forall` or `exists`.
-- QLANG: hasQuantifiers
CREATE FUNCTION has_quantifiers(has_quantifiers BOOLEAN) RETURNS BOOLEAN
RETURN $has_quantifiers;
