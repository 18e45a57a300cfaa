-- The word equations are forced equalities, and those without a ground side can be ordered as definitions
-- that use only earlier variables.
-- QLANG: isStraightLine
CREATE FUNCTION is_straight_line(is_straight_line BOOLEAN) RETURNS BOOLEAN
RETURN $is_straight_line;
