; Three copies of x fill the word.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(assert (= (str.++ x x x) "ababab"))
(check-sat)
