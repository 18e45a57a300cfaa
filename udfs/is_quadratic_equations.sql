-- No variable occurs more than twice in the word equations together.
-- QLANG: isQuadraticEquations
CREATE FUNCTION is_quadratic_equations(is_quadratic_equations BOOLEAN) RETURNS BOOLEAN
RETURN $is_quadratic_equations;
