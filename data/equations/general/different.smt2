; Two different words that commute.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(declare-fun y () String)
(assert (= (str.++ x y) (str.++ y x)))
(assert (distinct x y))
(assert (not (= x "")))
(check-sat)
