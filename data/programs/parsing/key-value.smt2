; The key before the first "=" is "id".
(set-logic QF_SLIA)
(set-info :status sat)
(declare-fun s () String)
(declare-fun i () Int)
(assert (= i (str.indexof s "=" 0)))
(assert (= (str.substr s 0 i) "id"))
(assert (> (str.len s) (+ i 1)))
(check-sat)
