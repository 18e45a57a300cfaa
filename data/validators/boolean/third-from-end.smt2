; Its minimal DFA has eight states.
(set-logic QF_S)
(set-info :status sat)
(declare-fun x () String)
(assert (str.in_re x (re.++ (re.* (re.range "a" "b")) (str.to_re "a") ((_ re.^ 2) (re.range "a" "b")))))
(check-sat)
