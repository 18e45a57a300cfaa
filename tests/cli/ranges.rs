//! Queries that run on one range of formulas at a time. `queries.rs` also compares generated ones with DuckDB.

use crate::sandbox::{Sandbox, assert_has, script};

const PAIRS: &str = "SELECT parent_op, op, count(*) FROM edges e \
    JOIN nodes n ON n.formula = e.formula AND n.node = e.child GROUP BY 1, 2 ORDER BY 1, 2";

/// So many files, each with a chain of so many `not` above one equation.
fn with_chains(files: usize, length: usize) -> Sandbox {
    let chain = |file| format!("{}(= x \"{file}\"){}", "(not ".repeat(length), ")".repeat(length));
    Sandbox::with_terms(&Vec::from_iter((0..files).map(chain)))
}

fn within(sandbox: &Sandbox, limit: &str, sql: &str) -> String {
    let nowhere = format!(
        "TMPDIR=/nowhere smtquery --memory-limit {limit} sql --format exact-csv \"{sql}\" | tail -n +2"
    );
    sandbox.shell(&nowhere).ok().trim_end().into()
}

#[test]
fn a_join_of_terms_needs_neither_the_memory_for_all_nor_a_disk() {
    let sandbox = with_chains(400, 5000);
    assert_eq!(within(&sandbox, "16M", PAIRS), "=,string,400\n=,variable,400\nnot,=,400\nnot,not,1999600");
    let parents = "SELECT max(n), count(*) FROM (SELECT count(*) AS n FROM edges GROUP BY formula, child)";
    assert_eq!(within(&sandbox, "16M", parents), "1,2000800");
}

#[test]
fn a_recursion_takes_time_for_its_rows_and_not_for_all_edges_in_each_round() {
    let sandbox = with_chains(1, 30_000);
    let below = "WITH RECURSIVE below AS (SELECT formula, node FROM assertions UNION \
        SELECT e.formula, child FROM below b JOIN edges e ON e.formula = b.formula AND parent = node) \
        SELECT count(*) AS n FROM below";
    let capped = format!("ulimit -t 200; smtquery sql --format csv '{below}'");
    assert_eq!(sandbox.shell(&capped).ok(), "n\n30003\n");
}

/// The segments of the second set are damaged, so a query fails if it reads any of them.
#[test]
fn the_chosen_instances_and_operators_say_what_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("in/wanted/a.smt2", script("(forall ((z String)) (= (str.len z) 1))"));
    sandbox.ok(&["ingest", "in"]);
    for number in 0..40 {
        let noise = Vec::from_iter(
            (0..3000_u64)
                .map(|at| format!("\"{:x}\"", (at + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15 + number))),
        );
        sandbox.write(&format!("in/other/{number}.smt2"), script(&format!("(distinct {})", noise.join(" "))));
    }
    sandbox.ok(&["ingest", "in"]);
    let damage = "for file in .smtquery/segments/{nodes,sources}-2-*; do \
        dd if=/dev/zero of=$file bs=1k count=100 conv=notrunc status=none; done";
    sandbox.shell(damage).ok();
    sandbox.run(&["sql", PAIRS]).fails(1, "damaged");

    sandbox.write(
        ".smtquery/udfs/above_length.sql",
        "-- Some term stands above a length.\nCREATE VIEW above_length AS WITH RECURSIVE up AS (\
         SELECT formula, node FROM nodes WHERE value = 'z' UNION SELECT e.formula, parent FROM up \
         JOIN edges e ON e.formula = up.formula AND child = node) SELECT formula FROM up WHERE node > 3",
    );
    assert_eq!(sandbox.qlang("Select Name From wanted Where above_length"), "wanted::a.smt2\n");
    for table in ["quantifiers", "sources", "matches('(str.len ?)')"] {
        let of_set =
            format!("SELECT count(*) FROM {table} JOIN instances USING (formula) WHERE benchmark = 'wanted'");
        assert_eq!(sandbox.sql(&of_set), "1", "{table}");
    }
    assert_eq!(sandbox.sql(&PAIRS.replace("GROUP", "WHERE op LIKE 'str.%' GROUP")), "=,str.len,1");
    assert_eq!(sandbox.sql("SELECT count(*) FROM edges WHERE formula < 1"), "5");
}

#[test]
fn explain_shows_which_part_runs_in_ranges() {
    let sandbox = with_chains(1, 1);
    assert_has(&sandbox.sql(&format!("EXPLAIN {PAIRS}")), "RangeByRange:\n| ");
    assert!(!sandbox.sql("EXPLAIN SELECT op FROM nodes").contains("RangeByRange"));
}

#[test]
fn texts_come_in_the_order_of_their_rows_also_for_copies_and_missing_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in/s/b.smt2", "(assert true)");
    sandbox.write("in/s/c.smt2", b"(assert false) ; \xff");
    sandbox.ok(&["ingest", "in"]);
    sandbox.write("in/s/a.smt2", b"(assert false) ; \xff");
    sandbox.shell("ln -s nowhere in/s/d.smt2; smtquery ingest in").fails(3, "d.smt2");
    let rows = sandbox.ok(&["qlang", "--format", "exact-csv", "Select File, Content From *"]);
    let damaged = "(assert false) ; \u{fffd}";
    assert_eq!(
        rows,
        format!("file,content\na.smt2,{damaged}\nb.smt2,(assert true)\nc.smt2,{damaged}\nd.smt2,\n")
    );
}
