; Two conditions that share no variable.
(set-logic QF_SLIA)
(set-info :status sat)
(declare-fun request () String)
(declare-fun retries () Int)
(assert (and (str.prefixof "GET " request) (> retries 2)))
(assert (< retries 5))
(check-sat)
