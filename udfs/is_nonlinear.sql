-- Multiplies two terms with variables, or divides by one.
-- QLANG: isNonlinear
CREATE FUNCTION is_nonlinear(is_nonlinear BOOLEAN) RETURNS BOOLEAN
RETURN $is_nonlinear;
