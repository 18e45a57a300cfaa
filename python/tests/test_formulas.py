from fractions import Fraction

import pytest
import smtquery

SCRIPT = """(declare-const x String) (declare-const n Int) (define-fun twice ((s String)) String (str.++ s s))
(assert (= (str.len (twice x)) n)) (set-info :status sat) (check-sat) (push 1) (assert (< n 0)) (check-sat)"""


def test_the_terms_of_each_instance_are_its_rows_of_nodes(db):
    columns = "node, op, sort, value, children"
    for name in (row["name"] for row in db.qlang("Select Name From *")):
        rows = db.sql(
            f"SELECT {columns} FROM nodes JOIN instances USING (formula) WHERE name = ? ORDER BY node", [name]
        )
        terms = [
            (t.node, t.op, t.sort, t.value, [child.node for child in t.children]) for t in db.formula(name).terms()
        ]
        assert terms == [tuple(row.values()) for row in rows]
    with pytest.raises(smtquery.UsageError, match="no single instance"):
        db.formula("equations")


def test_a_formula_has_its_assertions_variables_and_queries():
    formula = smtquery.parse(SCRIPT)
    assert [str(term) for term in formula.assertions] == ["(= (str.len (str.++ x x)) n)", "(< n 0)"]
    assert [(term.value, term.sort) for term in formula.variables] == [("x", "String"), ("n", "Int")]
    assert [(query.status, len(query.assertions)) for query in formula.queries] == [("sat", 1), (None, 2)]
    assert formula.assertions[1].children[0] in set(formula.variables)
    assert str(smtquery.parse(str(formula))) == str(formula)
    with pytest.raises(smtquery.UsageError, match="1:9: undeclared"):
        smtquery.parse("(assert p)")


def test_a_formula_evaluates_under_a_dict_or_the_reply_of_a_solver():
    formula = smtquery.parse(SCRIPT)
    assert formula.evaluate({"x": 'é"\\u{41}', "n": 16}) is True
    assert formula.evaluate('sat ((define-fun x () String "a") (define-fun n () Int 3))') is False
    numbers = smtquery.parse(
        "(declare-const r Real) (declare-const b (_ BitVec 4)) (assert (and (= (* 3 r) (- 1)) (= b #xf)))"
    )
    assert numbers.evaluate({"r": Fraction(-1, 3), "b": -1}) is True
    assert smtquery.parse("(assert (forall ((i Int)) (>= (* i i) 0)))").evaluate({}) is None
    for model, cause in ({"y": 1}, "no variable `y`"), ({"n": True}, "another sort"):
        with pytest.raises(smtquery.UsageError, match=cause):
            formula.evaluate(model)


def test_a_rewrite_makes_a_new_formula_from_the_leaves_up():
    def rule(term):
        match term.op:
            case "str.++":
                return ("str.++", term.children[0], smtquery.literal('"'))
            case "numeral":
                return -1
            case "<":
                return ("not", (">=", *term.children))
            case "variable" if term.value == "n":
                return "(+ n 1)"

    formula = smtquery.parse(SCRIPT)
    new = formula.rewrite(rule)
    assert [str(term) for term in new.assertions] == [
        '(= (str.len (str.++ x """")) (+ n 1))',
        "(not (>= (+ n 1) (- 1)))",
    ]
    assert (new.queries[0].status, str(formula.assertions[1])) == (None, "(< n 0)")


@pytest.mark.parametrize(
    ("new", "cause"), [(True, "sort Bool, not Int"), (("+", "x", 1), "ill-sorted"), ("m", "undeclared")]
)
def test_a_rewrite_is_sort_checked(new, cause):
    with pytest.raises(smtquery.UsageError, match=cause):
        smtquery.parse(SCRIPT).rewrite(lambda term: new if term.op == "numeral" else None)


def test_a_deep_formula_is_no_trouble():
    deep = smtquery.parse(f"(declare-const p Bool) (assert {'(not ' * 100_000}p{')' * 100_001}")
    assert len(deep.terms()) == 100_001
    assert str(deep.rewrite(lambda term: term.children[0] if term.op == "not" else None).assertions[0]) == "p"


def test_the_holes_of_a_match_are_terms_lists_numbers_and_names():
    formula = smtquery.parse("(declare-const v (_ BitVec 8))(assert (distinct ((_ extract 3 0) v) #x1 #x2))")
    [match] = formula.matches("(?f ((_ extract ?high 0) ?x) ?rest...)")
    assert (match["f"], match["high"], match["x"]) == ("distinct", 3, formula.variables[0])
    assert [str(term) for term in match.holes["rest"]] == ["#x1", "#x2"]
    with pytest.raises(smtquery.UsageError, match="bvneg"):
        formula.matches("(bvnegg ?x)")
