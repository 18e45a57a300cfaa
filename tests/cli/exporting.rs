//! What leaves the store says the same to whoever reads it.

use crate::sandbox::{Sandbox, assert_has, script};

#[test]
fn set_operations_count_copies_and_not_in_minds_null() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let left = "SELECT * FROM (VALUES (1), (1), (1), (2), (NULL), (NULL))";
    let right = "SELECT * FROM (VALUES (1), (NULL), (3))";
    let rows = |sql: &str| {
        sandbox.sql(&format!("SELECT coalesce(x, 0) FROM ({sql}) t(x) ORDER BY 1")).replace('\n', " ")
    };
    assert_eq!(rows(&format!("{left} EXCEPT ALL {right}")), "0 1 1 2");
    assert_eq!(rows(&format!("{left} INTERSECT ALL {right}")), "0 1");
    let outside = |of: &str| rows(&format!("SELECT x FROM ({left}) l(x) WHERE x = 2 OR x NOT IN ({of})"));
    assert_eq!(outside("SELECT y FROM (VALUES (3), (NULL)) r(y)"), "2");
    assert_eq!(outside("SELECT y FROM (VALUES (3)) r(y)"), "1 1 1 2");
    assert_eq!(outside("SELECT y FROM (VALUES (3)) r(y) WHERE y > 5"), "0 0 1 1 1 2");
}

#[test]
fn json_keeps_two_columns_of_one_name_apart() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let both = "SELECT a.n, b.n FROM (VALUES (1)) a(n), (VALUES (2)) b(n)";
    let rows: Vec<serde_json::Map<String, serde_json::Value>> =
        serde_json::from_str(&sandbox.ok(&["sql", "--format", "json", both])).unwrap();
    assert_eq!(Vec::from_iter(rows[0].values().cloned()), [1, 2]);
}

#[test]
fn csv_starts_no_formula_and_imports_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("in/=1+1/t/a;=2.smt2", script("(= x y)"));
    sandbox.ok(&["ingest", "in"]);
    let row = "SELECT name AS instance, ' @solver' AS solver, 'sat' AS result, 1.5 AS seconds, -1 AS n, '=' AS op FROM instances";
    assert_eq!(sandbox.sql(row), "'=1+1:t:a;'=2.smt2,' @solver,sat,1.5,-1,=");
    sandbox.ok(&["export", row, "--out", "safe.csv"]);
    assert_has(&sandbox.read("safe.csv"), "\n'=1+1:t:a;'=2.smt2,");
    assert_has(&sandbox.ok(&["import", "safe.csv"]), "matched 1 of 1");
    assert_eq!(sandbox.qlang("Select File From @safe.csv"), "a;=2.smt2\n");

    sandbox.ok(&["export", row, "--out", "exact.csv", "--exact"]);
    assert_has(&sandbox.read("exact.csv"), "\n=1+1:t:a;=2.smt2, @solver,");
    assert_eq!(sandbox.ok(&["sql", "--format", "exact-csv", row]), sandbox.read("exact.csv"));
}
