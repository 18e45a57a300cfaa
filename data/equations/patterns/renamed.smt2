; The shape of greeting.smt2 under other names.
(set-logic QF_S)
(set-info :status sat)
(declare-fun a () String)
(declare-fun b () String)
(declare-fun c () String)
(assert (= a (str.++ "dear " b ", " c)))
(check-sat)
