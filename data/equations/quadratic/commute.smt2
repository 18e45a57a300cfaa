; x commutes with "ab".
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(assert (= (str.++ x "ab") (str.++ "ab" x)))
(check-sat)
