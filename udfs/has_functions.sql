-- Applies a declared function.
-- QLANG: hasFunctions
CREATE FUNCTION has_functions(has_functions BOOLEAN) RETURNS BOOLEAN
RETURN $has_functions;
