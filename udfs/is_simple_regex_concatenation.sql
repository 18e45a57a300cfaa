-- Like a simple regex instance, except that some subject with a variable is a concatenation of variables
-- and literals.
-- QLANG: isSimpleRegexConcatenation, isSimRegexConcatenation
CREATE FUNCTION is_simple_regex_concatenation(is_simple_regex_concatenation BOOLEAN) RETURNS BOOLEAN
RETURN $is_simple_regex_concatenation;
