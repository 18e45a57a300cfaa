; An equation with length constraints.
(set-logic QF_SLIA)
(set-info :status sat)
(declare-fun x () String)
(declare-fun y () String)
(assert (= (str.++ x "ab" y) (str.++ y "ab" x)))
(assert (= (str.len x) (+ (str.len y) 2)))
(assert (<= (str.len x) 6))
(check-sat)
