; A lower bound of all squares.
(set-logic ALL)
(set-info :status sat)
(declare-fun k () Int)
(assert (forall ((n Int)) (>= (+ (abs n) 1) k)))
(assert (> k 0))
(check-sat)
