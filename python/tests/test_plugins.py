import threading
import traceback

import pytest
import smtquery


def names(db, rest):
    return [row["name"] for row in db.qlang(f"Select Name From {rest}")]


def register_length(db, calls, **options):
    @db.predicate(**options)
    def my_length(formula):
        """Has str.len."""
        assert threading.current_thread() is threading.main_thread()
        calls.append(formula.name)
        return any(term.op == "str.len" for term in formula.terms())


def test_a_predicate_runs_once_for_each_formula_that_the_others_leave_open(db, checkout):
    db.ingest(checkout / "data/programs", set="copies")
    register_length(db, calls := [])
    for condition, left_open in [("{} And Not hasRegex", "Not hasRegex"), ("hasWEQ Or Not {} Or {}", "Not hasWEQ")]:
        calls.clear()
        assert names(db, f"* Where {condition.format('myLength', 'my_length')}") == names(
            db, f"* Where {condition.format('hasLength', 'hasLength')}"
        )
        assert len(calls) == len({row["sha256"] for row in db.qlang(f"Select Hash From * Where {left_open}")})
    assert {"name": "my_length", "about": "Has str.len."} in db.describe("predicates").to_pylist()


def test_a_predicate_comes_before_the_next_and_before_a_solver(db):
    register_length(db, [])
    seen = []
    db.predicate(lambda formula: seen.append(formula.name) or True, name="second")
    names(db, "equations Where isSAT(Nielsen) And myLength And second")
    assert sorted(seen) == names(db, "equations Where hasLength")
    assert len(db.sql("SELECT * FROM runs")) == len(seen) > 0


def test_values_with_a_version_are_kept_until_it_changes(db):
    counts = []
    for version, place in (1, "equations"), (1, "*"), (1, "*"), (2, "*"), (None, "*"):
        register_length(again := smtquery.open("store"), calls := [], version=version)
        assert names(again, f"{place} Where myLength") == names(db, f"{place} Where hasLength")
        counts.append(len(calls))
    assert counts == [13, 20, 0, 33, 33]


def test_an_exception_comes_back_with_its_instance_and_stores_nothing_false(db):
    failing = ["programs:parsing:port.smt2"]

    @db.predicate(version=1)
    def fragile(formula):
        return 1 / (formula.name not in failing)

    with pytest.raises(smtquery.PluginError, match="`fragile` failed on programs:parsing:port.smt2") as caught:
        names(db, "* Where fragile")
    assert caught.value.instance == failing.pop()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "fragile"
    assert len(names(db, "* Where fragile")) == 33
    db.predicate(lambda formula: None, name="forgetful")
    with pytest.raises(smtquery.PluginError, match="True or False"):
        names(db, "* Where forgetful")


def test_a_feature_is_a_column_wherever_one_may_stand(db):
    @db.feature
    def distinct_terms(formula):
        return len(formula.terms())

    assert names(db, "* Where distinctTerms > 2 * depth") == names(db, "* Where dag_nodes > 2 * depth")
    assert db.sql("SELECT count(*) AS n FROM instances WHERE distinct_terms = dag_nodes").to_pylist() == [{"n": 33}]
    assert all(row["distinct_terms"] == row["dag_nodes"] for row in db.qlang("Select distinctTerms, dag_nodes From *"))
    own, built_in = (
        db.qlang(f"Extract Count From * Where hasRegex By {name}") for name in ["distinct_terms", "dag_nodes"]
    )
    assert [tuple(row.values()) for row in own] == [tuple(row.values()) for row in built_in]
    assert db.features()["distinct_terms"].tolist() == db.features()["dag_nodes"].tolist()


def test_a_function_feeds_later_steps_solvers_and_an_extractor(db):
    @db.function
    def both_ways(formula):
        return [formula, formula.rewrite(lambda term: ("not", term) if term.op == "=" else None)]

    @db.predicate(version=1)
    def negates(formula):
        return formula.assertions[0].op == "not"

    @db.extractor
    def roots(formulas):
        return [{"name": formula.name, "op": formula.assertions[0].op, "left": len(formulas)} for formula in formulas]

    clash = "equations:quadratic:clash.smt2 Apply BothWays"
    assert db.qlang(f"Extract Roots From {clash} Where negates").to_pylist() == [
        {"name": "equations:quadratic:clash-2.smt2", "op": "not", "left": 0}
    ]
    assert names(db, f"{clash} Where isUNSAT(Z3)") == ["equations:quadratic:clash-1.smt2"]
    db.function(lambda formula: "(", name="both_ways")
    with pytest.raises(smtquery.PluginError, match="clash.smt2"):
        names(db, clash)


def test_a_key_is_taken_and_any_other_built_in_is_hidden(db):
    with pytest.raises(smtquery.UsageError, match="taken"):
        db.predicate(lambda formula: True, name="formula")
    db.predicate(lambda formula: True, name="has_reals")
    with pytest.warns(smtquery.SmtqueryWarning, match="hides"):
        assert len(names(db, "* Where hasReals")) == 33
