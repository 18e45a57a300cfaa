//! Reading changes nothing that anyone else sees, and needs no right to write.

use crate::sandbox::{Ran, Sandbox, assert_has, project};

const VERDICT: &str = "SELECT basis FROM verdicts";

/// Runs `smtquery ARGUMENTS` as a user who may not write to the store.
fn as_reader(sandbox: &Sandbox, arguments: &str) -> Ran {
    // The superuser may write anywhere, unless that right is taken away.
    let reader = "$([ $(id -u) != 0 ] || echo setpriv --bounding-set=-dac_override)";
    sandbox.shell(&format!(
        "chmod -R a-w .smtquery; trap 'chmod -R u+w .smtquery' EXIT; {reader} smtquery {arguments}"
    ))
}

/// Two solvers agree, and `other/conf.yml` calls them one family.
fn with_two_solvers() -> Sandbox {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    sandbox.fakes(&[("one", "echo unsat"), ("two", "echo unsat")]);
    sandbox.ok(&["solve", "--solvers", "one,two"]);
    sandbox.write("other/conf.yml", "solvers:\n  one: {family: same}\n  two: {family: same}\n");
    sandbox
}

#[test]
fn the_families_of_a_reader_are_for_that_reader_alone() {
    let sandbox = with_two_solvers();
    sandbox.shell("cp -a .smtquery before").ok();
    assert_has(&sandbox.ok(&["--confloc", "other", "sql", VERDICT]), "single");
    sandbox.shell("diff -r .smtquery before").ok();
    assert_eq!(sandbox.sql(VERDICT), "majority");

    sandbox.ok(&["--confloc", "other", "publish", "site"]);
    sandbox.shell("rm -r cache").ok();
    assert_has(&sandbox.ok(&["--db", "site", "sql", VERDICT]), "single");
}

#[test]
fn a_user_who_may_only_read_can_ask_and_is_told_why_nothing_can_be_stored() {
    let sandbox = with_two_solvers();
    assert_has(&as_reader(&sandbox, &format!("--confloc other sql '{VERDICT}'")).ok(), "single");
    assert_has(&as_reader(&sandbox, "qlang 'Extract Count From * Where isUNSAT(one)'").ok(), "1 of 1");
    as_reader(&sandbox, "solve --solvers Bounded").fails(1, "may not write there");
}

#[test]
fn an_older_store_opens_for_a_user_who_may_only_read_it() {
    for format in 1..=5 {
        let sandbox = Sandbox::new();
        let fixture = project(&format!("tests/fixtures/store-format-{format}.tar.zst"));
        sandbox.shell(&format!("tar -xf '{fixture}'; cp -a .smtquery before")).ok();
        let results = "SELECT name, solver, standing, par2 FROM results ORDER BY 1, 2";
        let read = || as_reader(&sandbox, &format!("sql --format csv '{results}'")).ok();
        let first = read();
        assert_eq!(read(), first);
        sandbox.shell("diff -r .smtquery before").ok();
        assert_eq!(first, sandbox.ok(&["sql", "--format", "csv", results]));
        assert!(first.lines().count() > 3, "{first}");
    }
}
