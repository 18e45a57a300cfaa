-- A non-empty conjunction of equations, each between a variable that occurs only there and a concatenation
-- of variables and literals.
-- QLANG: isPatternMatching
CREATE FUNCTION is_pattern_matching(is_pattern_matching BOOLEAN) RETURNS BOOLEAN
RETURN $is_pattern_matching;
