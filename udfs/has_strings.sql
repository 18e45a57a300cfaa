-- Has a string or a regex.
-- QLANG: hasStrings
CREATE FUNCTION has_strings(has_strings BOOLEAN) RETURNS BOOLEAN
RETURN $has_strings;
