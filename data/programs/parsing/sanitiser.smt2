; Replacing one "<" leaves the next.
(set-logic QF_S)
(set-info :status sat)
(declare-fun input () String)
(declare-fun clean () String)
(assert (= clean (str.replace input "<" "")))
(assert (str.contains clean "<"))
(check-sat)
