-- Has a membership and no other atom; each subject is a variable or has none; no regex holds a variable,
-- `re.comp`, `re.inter` or `re.diff`.
-- QLANG: isSimpleRegex
CREATE FUNCTION is_simple_regex(is_simple_regex BOOLEAN) RETURNS BOOLEAN
RETURN $is_simple_regex;
