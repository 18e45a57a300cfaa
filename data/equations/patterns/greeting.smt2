; A word defined by a pattern.
(set-logic QF_S)
(set-info :status sat)
(declare-fun line () String)
(declare-fun name () String)
(declare-fun rest () String)
(assert (= line (str.++ "dear " name ", " rest)))
(check-sat)
