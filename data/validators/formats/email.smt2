; An address that is too short for its form.
(set-logic QF_SLIA)
(set-info :status unsat)
(declare-fun m () String)
(assert (str.in_re m (re.++ (re.+ (re.range "a" "z")) (str.to_re "@") (re.+ (re.range "a" "z")) (str.to_re ".org"))))
(assert (< (str.len m) 7))
(check-sat)
