; "abc" and "cab" are rotations of each other.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(assert (= (str.++ "abc" x) (str.++ x "cab")))
(check-sat)
