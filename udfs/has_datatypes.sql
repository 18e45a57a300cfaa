-- Has a term of a datatype.
-- QLANG: hasDatatypes
CREATE FUNCTION has_datatypes(has_datatypes BOOLEAN) RETURNS BOOLEAN
RETURN $has_datatypes;
