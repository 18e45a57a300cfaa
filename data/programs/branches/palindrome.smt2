; A path through a palindrome test, with conditions as integers.
(set-logic QF_SLIA)
(set-info :status sat)
(declare-fun s () String)
(assert (not (= (ite (= (str.len s) 4) 1 0) 0)))
(assert (not (= (ite (= (str.at s 0) (str.at s 3)) 1 0) 0)))
(assert (= (ite (= (str.at s 1) (str.at s 2)) 1 0) 0))
(check-sat)
