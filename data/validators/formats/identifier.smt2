; An identifier that is no keyword.
(set-logic QF_S)
(set-info :status sat)
(declare-fun n () String)
(assert (str.in_re n (re.++ (re.range "a" "z") (re.* (re.union (re.range "a" "z") (re.range "0" "9"))))))
(assert (not (str.in_re n (re.union (str.to_re "a") (str.to_re "if")))))
(check-sat)
