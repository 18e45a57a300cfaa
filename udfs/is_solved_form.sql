-- The word equations are forced equalities, each with a side that is a variable found nowhere else among
-- them.
-- QLANG: isSolvedForm
CREATE FUNCTION is_solved_form(is_solved_form BOOLEAN) RETURNS BOOLEAN
RETURN $is_solved_form;
