//! All of SMT-LIB on a small machine: its release, its large files, and the bound on memory.

use crate::sandbox::{Sandbox, assert_has, script};

#[test]
fn a_downloaded_release_gives_a_set_for_each_logic_and_keeps_incremental_files_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("x/non-incremental/QF_S/family/a.smt2", script("(= x y)"));
    sandbox.write("x/non-incremental/QF_S/family/b.smt2", script("(= y y)"));
    sandbox.write("x/incremental/QF_S/family/a.smt2", script("(= y x)"));
    sandbox.write("x/QF_SLIA/other/c.smt2", script("(= x x)"));
    let pack = "mkdir -p release/incremental; cd x; tar -caf ../release/QF_S.tar.zst non-incremental; \
        tar -caf '../release/QF_S (1).tar.zst' ./incremental; tar -caf ../release/incremental/QF_SLIA.tar.zst QF_SLIA; \
        tar -caf ../release/backup.tar.zst .";
    sandbox.shell(pack).ok();
    assert_has(
        &sandbox.ok(&["ingest", "release"]),
        "4 added, 0 unchanged, 0 changed, 0 duplicates, 0 unreadable, 1 ignored",
    );
    assert_eq!(
        sandbox.sql("SELECT name FROM instances ORDER BY benchmark, file"),
        "QF_S:family:a.smt2\nQF_S:family:b.smt2\nincremental-QF_S:family:a.smt2\nincremental-QF_SLIA:other:c.smt2"
    );
    assert_has(&sandbox.ok(&["ingest", "release/QF_S.tar.zst"]), "0 added, 2 unchanged");
    sandbox
        .shell(
            "cd x; rm non-incremental/QF_S/family/b.smt2; tar -caf ../release/QF_S.tar.zst non-incremental",
        )
        .ok();
    assert_has(&sandbox.ok(&["ingest", "release", "--prune"]), "1 vanished and pruned");

    // An archive that has been unpacked where it lies does not count twice.
    sandbox.shell("mkdir both; cp release/QF_S.tar.zst both; cd both; tar -xf QF_S.tar.zst").ok();
    assert_has(&sandbox.ok(&["--db", "other", "ingest", "both"]), "1 added");
}

#[test]
fn a_large_file_is_stored_packed_and_comes_back_whole() {
    let sandbox = Sandbox::new();
    let mut text = script("(forall ((z String)) (= x z))").into_bytes();
    text.extend(b"; \xff padding\n".repeat(6_000_000));
    sandbox.write("in/s/large.smt2", &text);
    sandbox.write("in/s/small.smt2", "(assert true)");
    sandbox.ok(&["ingest", "in"]);
    let sizes = "SELECT octet_length(content), md5(raw) IS NULL FROM sources ORDER BY 1";
    assert_eq!(sandbox.sql(sizes), format!("13,true\n{},false", text.len() + 2 * 6_000_000));
    assert_eq!(sandbox.sql("SELECT variables FROM quantifiers"), "((z String))");
    sandbox.shell("smtquery qlang 'Extract Files From *' --out back; cmp in/s/large.smt2 $(find back -name large.smt2)").ok();
}

#[test]
fn a_file_that_the_memory_cannot_hold_is_refused_unread() {
    let sandbox = Sandbox::new();
    let ingest = "mkdir -p in/s; truncate -s 2G in/s/a.smt2; ulimit -d 4000000; smtquery ingest in";
    sandbox.shell(ingest).fails(3, "more than the 3906 MiB of memory");
}

#[test]
fn without_a_flag_a_query_that_cannot_fit_ends_with_an_error() {
    let sandbox = Sandbox::with_samples();
    let texts = "SELECT repeat('x', 4000) || value AS text FROM generate_series(1, 5000000)";
    for query in [
        format!("SELECT array_length(array_agg(text)) FROM ({texts})"),
        format!("CREATE TABLE kept AS {texts}"),
    ] {
        sandbox.shell(&format!("ulimit -d 4000000; smtquery sql \"{query}\"")).fails(1, "`--memory-limit`");
    }
}

#[test]
fn shapes_are_made_when_they_are_first_read_and_then_kept() {
    let sandbox = Sandbox::with_terms(&["(= x \"a\")", "(= y \"a\")", "(= x \"b\")"]);
    let duplicates = "SELECT is_duplicate FROM instances ORDER BY name";
    let lacks_shapes = || sandbox.read(".smtquery/manifest.json").contains("\"lacks_shapes\": true");
    sandbox.sql("SELECT name, depth FROM instances");
    assert!(lacks_shapes());
    assert_eq!(sandbox.sql(duplicates), "false\ntrue\nfalse");
    assert!(!lacks_shapes());

    sandbox.write("early/a/a.smt2", script("(= y \"b\")"));
    sandbox.ok(&["ingest", "early"]);
    sandbox.ok(&["publish", "site", "--no-sources"]);
    let published = sandbox.ok(&["--db", "site", "sql", "--format", "csv", duplicates]);
    assert_eq!(published, "is_duplicate\nfalse\nfalse\ntrue\ntrue\n");
    assert_eq!(sandbox.sql("SELECT count(shape_hash), count(DISTINCT shape_hash) FROM formulas"), "4,2");
}
