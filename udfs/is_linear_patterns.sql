-- Each side of each word equation concatenates literals and distinct variables.
-- QLANG: isLinearPatterns
CREATE FUNCTION is_linear_patterns(is_linear_patterns BOOLEAN) RETURNS BOOLEAN
RETURN $is_linear_patterns;
