; Pairs of letters never have odd length.
(set-logic QF_SLIA)
(set-info :status unsat)
(declare-fun x () String)
(assert (str.in_re x (re.* (str.to_re "ab"))))
(assert (= (str.len x) 7))
(check-sat)
