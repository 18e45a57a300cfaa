; Eight characters with a digit and no space.
(set-logic QF_S)
(set-info :status sat)
(declare-fun p () String)
(assert (str.in_re p (re.inter ((_ re.loop 8 12) re.allchar) (re.++ re.all (re.range "0" "9") re.all) (re.comp (re.++ re.all (str.to_re " ") re.all)))))
(check-sat)
