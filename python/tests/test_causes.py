"""Bisection, cores, profiles and shrinking."""

PROOF = """(declare-fun f (Int) Int)
(declare-const idle Int)
(assert (> idle 0))
(assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f x)) :qid positive)))
(assert (< (f 1) 0))
(check-sat)
"""


def test_one_file_has_a_core_and_a_profile_and_shrinks(db, tmp_path):
    file = tmp_path / "proof.smt2"
    file.write_text(PROOF)
    [core] = db.core(file, minimal=True).to_pylist()
    assert (core["kept"], core["assertions"]) == (2, 3)
    [busiest] = db.profile(file).to_pylist()
    assert (busiest["quantifier"], busiest["line"]) == ("positive", 4)
    [small] = db.shrink(file, command="z3", assertions_only=True).to_pylist()
    assert small["script"] == core["script"]


def test_bisect_takes_builds_in_the_order_of_their_dict(db):
    builds = {"old": "z3", "broken": "z3 rlimit=1", "latest": "z3 rlimit=1"}
    rows = db.bisect("programs:parsing:port.smt2", solver=builds, confirm=1).to_pylist()
    assert [(row["last_good"], row["first_bad"]) for row in rows] == [("old", "broken")]


def test_a_lost_proof_is_repaired_and_a_solver_is_tuned(db, tmp_path):
    file = tmp_path / "lost.smt2"
    file.write_text(
        "(set-option :auto_config false)(set-option :smt.mbqi false)(declare-fun f (Int) Int)(declare-fun t (Int) Bool)"
        "(assert (forall ((x Int)) (! (> (f x) 0) :pattern ((t x)))))(assert (< (f 1) 0))(check-sat)"
    )
    repair = db.repair(file, timeout=2).to_pylist()[0]
    assert (repair["repair"], repair["before"], repair["after"]) == ("set smt.mbqi=true", 0, 30)
    settings = db.tune("z3", vary=["fp.spacer.random_seed=1,2"], from_="programs:parsing", measure="rlimit-count")
    assert settings.to_pylist()[0]["setting"] == "(defaults)"
