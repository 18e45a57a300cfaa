; A date in December.
(set-logic QF_S)
(set-info :status sat)
(declare-fun d () String)
(assert (str.in_re d (re.++ ((_ re.^ 4) (re.range "0" "9")) (str.to_re "-12-") (re.range "0" "3") (re.range "0" "9"))))
(check-sat)
