; No word is all digits and all letters.
(set-logic QF_S)
(set-info :status unsat)
(declare-fun x () String)
(assert (str.in_re x (re.inter (re.+ (re.range "0" "9")) (re.+ (re.range "a" "z")))))
(check-sat)
