; "aab" is no rotation of "abb".
(set-logic QF_S)
(set-info :status unsat)
(declare-fun x () String)
(assert (= (str.++ "aab" x) (str.++ x "abb")))
(check-sat)
