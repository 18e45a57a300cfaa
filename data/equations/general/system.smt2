; Two equations share their variables.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(declare-fun y () String)
(declare-fun z () String)
(assert (= (str.++ x y x) (str.++ "ab" z "ab")))
(assert (= (str.++ z z) (str.++ y "cc")))
(check-sat)
