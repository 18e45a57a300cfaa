-- The word equations are forced, none has a variable twice, and the graph of equations and their variables
-- has no cycle.
-- QLANG: isAcyclic
CREATE FUNCTION is_acyclic(is_acyclic BOOLEAN) RETURNS BOOLEAN
RETURN $is_acyclic;
