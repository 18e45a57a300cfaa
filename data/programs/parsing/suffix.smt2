; A file name cannot end in two ways.
(set-logic QF_S)
(set-info :status unsat)
(declare-fun f () String)
(assert (str.suffixof ".rs" f))
(assert (str.suffixof ".py" f))
(check-sat)
