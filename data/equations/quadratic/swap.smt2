; Two variables change places around a letter.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(declare-fun y () String)
(assert (= (str.++ x "a" y "b") (str.++ y "ab" x)))
(check-sat)
