-- Has `=` or `distinct` on strings.
-- QLANG: hasWEQ
CREATE FUNCTION has_weq(word_equations BIGINT) RETURNS BOOLEAN
RETURN $word_equations > 0;
