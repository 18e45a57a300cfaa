-- No variable occurs twice on one side of a word equation.
-- QLANG: isRegularEquations
CREATE FUNCTION is_regular_equations(is_regular_equations BOOLEAN) RETURNS BOOLEAN
RETURN $is_regular_equations;
