-- Has a term of a bit-vector sort.
-- QLANG: hasBitVectors
CREATE FUNCTION has_bit_vectors(has_bit_vectors BOOLEAN) RETURNS BOOLEAN
RETURN $has_bit_vectors;
