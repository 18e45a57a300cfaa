; A square has even length.
(set-logic QF_S)
(set-info :status unsat)
(declare-fun x () String)
(declare-fun y () String)
(assert (= (str.++ x x x x) (str.++ y "a" y)))
(check-sat)
