; A byte that is its own negation.
(set-logic QF_BV)
(set-info :status sat)
(declare-fun b () (_ BitVec 8))
(assert (= b (bvneg b)))
(assert (distinct b #x00))
(check-sat)
