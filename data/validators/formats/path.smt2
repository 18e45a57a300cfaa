; A path made of two parts.
(set-logic QF_S)
(set-info :status sat)
(declare-fun folder () String)
(declare-fun file () String)
(assert (str.in_re (str.++ folder "/" file) (re.+ (re.++ (str.to_re "/") (re.+ (re.range "a" "z"))))))
(check-sat)
