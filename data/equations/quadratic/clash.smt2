; The sides start with different letters.
(set-logic QF_S)
(set-info :status unsat)
(declare-fun x () String)
(declare-fun y () String)
(assert (= (str.++ "a" x y) (str.++ "b" y x)))
(check-sat)
