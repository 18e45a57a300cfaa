//! QLANG and SQL on the sample instances: the files of `tests/slt`, and what does not fit in rows.

use sqllogictest::{DBOutput, DefaultColumnType, Runner};

use crate::sandbox::{Sandbox, assert_has, project, script};

struct Connection(Sandbox);

impl sqllogictest::DB for Connection {
    type Error = std::io::Error;
    type ColumnType = DefaultColumnType;

    /// QLANG starts with `Select` or `Extract` in just that letter case. Each line of the output is a row.
    fn run(&mut self, query: &str) -> std::io::Result<DBOutput<DefaultColumnType>> {
        let is_qlang = query.starts_with("Select") || query.starts_with("Extract");
        let ran = self.0.run(&[if is_qlang { "qlang" } else { "sql" }, "--format", "csv", query]);
        if ran.status != Some(0) {
            return Err(std::io::Error::other(ran.err));
        }
        let rows = ran.out.lines().skip(1);
        Ok(DBOutput::Rows {
            types: vec![DefaultColumnType::Text],
            rows: rows.map(|row| vec![row.into()]).collect(),
        })
    }
}

fn logic_test(name: &str) {
    let mut runner = Runner::new(|| async { Ok(Connection(Sandbox::with_samples())) });
    runner.run_file(project(&format!("tests/slt/{name}.slt"))).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn qlang_gives_the_expected_rows() {
    logic_test("qlang");
}

#[test]
fn sql_gives_the_expected_rows() {
    logic_test("sql");
}

#[test]
fn explained_sql_selects_the_same_names() {
    let sandbox = Sandbox::with_samples();
    let query =
        "Select Name From programs, equations:general Where uses(str.len) Or Not isQuadratic Sample 5 Seed 2";
    let names = sandbox.qlang(query);
    assert_eq!(names.lines().count(), 5);
    assert_eq!(sandbox.sql(&sandbox.ok(&["qlang", "--explain", query])), names.trim());
}

#[test]
fn explained_sql_gives_the_same_rows_for_each_kind_of_step() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["solve", "--from", "equations", "--solvers", "Nielsen,Bounded", "--rlimit", "500"]);
    let many: String = (0..60).map(|number| format!("many:it's:{number}.smt2\n")).collect();
    for name in many.lines() {
        sandbox.write(&format!("more/{}", name.replace(':', "/")), "(check-sat)");
    }
    sandbox.write("names.txt", many);
    sandbox.ok(&["ingest", "more"]);
    for query in [
        "Select File, Hash, depth From * Where status != sat And Not (depth >= 4.5 Or logic = QF_S) Limit 4",
        "Select Content From equations:quadratic:swap.smt2, other",
        "Select File From @names.txt Sample 9 Limit 3",
        "Select Name From * Where isFaster(Nielsen, Bounded) Or Not isCorrect(Bounded) And Not contradictsStatus",
        "Extract Count From * Where Not hasRegex Sample 20 Where hasLength",
    ] {
        let ask =
            |flags: &[&str]| sandbox.ok(&[&["qlang", query, "--no-solve", "--timeout", "5"], flags].concat());
        let rows = ask(&["--format", "csv"]);
        assert!(rows.lines().count() > 1, "{query}");
        assert_eq!(sandbox.ok(&["sql", "--format", "csv", &ask(&["--explain"])]), rows, "{query}");
    }
}

#[test]
fn tables_are_shown_in_order() {
    let shown = Sandbox::with_samples().sql("SHOW TABLES");
    assert_has(&shown, ",public,instances,");
    assert!(shown.lines().is_sorted(), "{shown}");
}

#[test]
fn typed_names_may_stand_beside_tracks_and_are_checked() {
    let sandbox = Sandbox::with_samples();
    let swap = "equations:quadratic:swap.smt2";
    let clash = "equations:quadratic:clash.smt2";
    assert_eq!(
        sandbox.qlang(&format!("Select Name From {swap}, {clash}, {swap}")),
        format!("{clash}\n{swap}\n")
    );
    assert_eq!(
        sandbox.qlang(&format!("Select Name From {swap}, equations:quadratic")),
        sandbox.qlang("Select Name From equations:quadratic")
    );
    sandbox
        .run(&["qlang", &format!("Select Name From {swap}, equations:quadratic:clsh.smt2")])
        .fails(2, "`clash.smt2`");
}

#[test]
fn a_sample_spreads_over_tracks_and_follows_its_seed() {
    let sandbox = Sandbox::with_samples();
    let sample = |seed| sandbox.qlang(&format!("Select Track From equations Sample 3 Seed {seed}"));
    assert_eq!(sample(1), "general\npatterns\nquadratic\n");
    let names = |seed| sandbox.qlang(&format!("Select Name From * Sample 9 Seed {seed}"));
    assert_eq!(names(1), names(1));
    assert_ne!(names(1), names(2));
}

#[test]
fn a_list_of_names_may_come_from_a_spreadsheet() {
    let sandbox = Sandbox::with_samples();
    sandbox.write(
        "names.txt",
        "\u{feff}other::bits.smt2\r\n\r\n equations:general:cube.smt2 \r\nother::bits.smt2",
    );
    assert_eq!(sandbox.qlang("Select File From @names.txt"), "cube.smt2\nbits.smt2\n");
    sandbox.write("names.txt", "other::bit.smt2\n");
    sandbox.run(&["qlang", "Select Name From @names.txt"]).fails(2, "bit.smt2");
}

#[test]
fn a_query_may_come_on_standard_input_and_its_pipe_may_close() {
    let sandbox = Sandbox::with_samples();
    assert_eq!(
        sandbox.shell("echo 'select file from other where hasbitvectors;' | smtquery qlang").ok(),
        "bits.smt2\n"
    );
    let ran = sandbox
        .shell("smtquery sql --format csv 'SELECT * FROM generate_series(1, 10000000)' | head -2 | tail -1");
    assert_eq!((ran.status, &*ran.out, &*ran.err), (Some(0), "1\n", ""));
}

#[test]
fn a_missing_store_says_how_to_make_one() {
    Sandbox::new().run(&["qlang", "Select Name From *"]).fails(1, "smtquery ingest");
}

#[test]
fn own_predicates_work_beside_a_faulty_one() {
    let sandbox = Sandbox::with_samples();
    sandbox.write(
        ".smtquery/udfs/my_at.sql",
        "\u{feff}-- Uses str.at.\r\nCREATE VIEW my_at AS SELECT formula FROM nodes WHERE op = 'str.at';",
    );
    sandbox.write(
        "own/is_deep.sql",
        "CREATE FUNCTION is_deep(depth BIGINT) RETURNS BOOLEAN RETURN $depth > 1000",
    );
    sandbox.write("own/broken.sql", "-- A typo.\nCREATE VIEW broken AS SELEC 1");
    sandbox.write("own/has_regex.sql", "CREATE VIEW has_regex AS SELECT formula FROM nodes WHERE false");
    let ran = sandbox.run(&[
        "--udfs",
        "own",
        "qlang",
        "Select File From * Where myAt And Not (isDeep Or hasRegex)",
    ]);
    assert_has(&ran.err, "broken.sql:2");
    assert_has(&ran.err, "your own `has_regex` hides");
    assert_eq!(ran.ok(), "palindrome.smt2\n");
    assert_has(&sandbox.ok(&["list", "predicates"]), "Uses str.at.");
}

#[test]
fn large_sorts_joins_and_aggregations_spill_within_the_memory_limit() {
    let sandbox = Sandbox::with_samples();
    let texts =
        |factor| format!("(SELECT md5((value * {factor})::text) AS h FROM generate_series(1, 600000))");
    for (rows, count) in [
        (format!("(SELECT h FROM {} ORDER BY h OFFSET 599990)", texts(1)), 10),
        (format!("{} a JOIN {} b USING (h)", texts(1), texts(2)), 300_000),
        (format!("(SELECT DISTINCT h FROM {})", texts(1)), 600_000),
    ] {
        let sql = format!("SELECT count(*) AS n FROM {rows}");
        assert_eq!(
            sandbox.ok(&["--memory-limit", "16M", "sql", "--format", "csv", &sql]),
            format!("n\n{count}\n")
        );
        let nowhere = format!("TMPDIR=/nowhere smtquery --memory-limit 16M sql '{sql}'");
        sandbox.shell(&nowhere).fails(1, "/nowhere");
    }
    let query = "Select Name From * Where uses(str.len) And isSAT(Nielsen) Sample 3";
    assert_eq!(sandbox.ok(&["--memory-limit", "16M", "qlang", query]), sandbox.qlang(query));
}

/// Each query is asked twice. `abs` changes no count, but keeps the rows of `nodes` from being merged.
#[test]
fn merging_the_rows_of_nodes_changes_no_sum() {
    let sandbox = Sandbox::with_samples();
    let joined = "instances JOIN nodes n USING (formula)";
    for (is_merged, query) in [
        (true, "SELECT op, sum(@) FROM nodes n GROUP BY 1".to_owned()),
        (true, format!("SELECT logic, op, sum(@) FROM {joined} GROUP BY 1, 2")),
        (true, format!("SELECT name, sort, sum(@) FROM {joined} WHERE has_regex GROUP BY 1, 2")),
        (false, format!("SELECT op, sum(@), count(*) FROM {joined} GROUP BY 1")),
        (false, format!("SELECT op, sum(DISTINCT @) FROM {joined} GROUP BY 1")),
        (false, format!("SELECT op, max(@) FROM {joined} GROUP BY 1")),
        (false, format!("SELECT op, n.occurrences, sum(@) FROM {joined} GROUP BY 1, 2")),
        (false, format!("SELECT op, sum(@) FILTER (WHERE n.occurrences > 1) FROM {joined} GROUP BY 1")),
        (false, format!("SELECT op, sum(@) FROM {joined} WHERE n.occurrences > assertions GROUP BY 1")),
        (false, format!("SELECT op, sum(@) FROM {joined} WHERE n.occurrences = assertions GROUP BY 1")),
        (false, format!("SELECT op, sum(@) FROM {joined} WHERE n.occurrences > 1 GROUP BY 1")),
        (false, format!("SELECT op, sum(@) FROM (SELECT * FROM {joined} LIMIT 40) n GROUP BY 1")),
    ] {
        let asked = |sum: &str| format!("{} ORDER BY 1, 2", query.replace('@', sum));
        let plan = sandbox.sql(&format!("EXPLAIN {}", asked("n.occurrences")));
        assert_eq!(plan.contains("MergedNodes"), is_merged, "{query}: {plan}");
        assert_eq!(
            sandbox.sql(&asked("n.occurrences")),
            sandbox.sql(&asked("abs(n.occurrences)")),
            "{query}"
        );
    }
}

#[test]
fn each_scan_of_results_learns_which_formulas_the_chosen_set_has() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= y x)"]);
    let runs =
        ["a", "b", "c"].map(|solver| format!("s/t/0.smt2,{solver},sat,1\ns/t/1.smt2,{solver},sat,1\n"));
    sandbox.write("r.csv", format!("instance,solver,result,seconds\n{}", runs.concat()));
    sandbox.shell("smtquery import r.csv --timeout 10").ok();
    let query = "Extract Count From s:t:1.smt2 Where isFaster(a, b) Or isSAT(c)";
    let sql = sandbox.ok(&["qlang", "--no-solve", "--explain", query]);
    let plan = sandbox.sql(&format!("EXPLAIN ANALYZE {sql}"));
    assert_eq!(plan.matches("DynamicFilter [ formula@0 >= 1 AND formula@0 <= 1").count(), 3, "{plan}");
}

#[test]
fn a_projection_above_a_filter_takes_the_right_one_of_two_columns_with_one_name() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let sql = "SELECT DISTINCT formula, a.op FROM nodes a JOIN operators b USING (formula) \
        FULL JOIN (SELECT formula FROM variables WHERE formula % 3 < 0) USING (formula) \
        WHERE b.op IS NOT DISTINCT FROM '=' ORDER BY 2";
    assert_eq!(sandbox.sql(sql), "0,=\n0,variable");
}

#[test]
fn duckdb_gives_the_same_rows_for_generated_queries() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&[
        "solve",
        "--from",
        "equations,programs",
        "--solvers",
        "Bounded,Nielsen",
        "--timeout",
        "0.5",
    ]);
    for number in 0..120 {
        let term =
            format!("(not (= (str.len x) (+ {number} (str.len (str.++ x y)) {})))", "1 ".repeat(number % 3));
        sandbox.write(&format!("more/s/{number}.smt2"), script(&term));
    }
    sandbox.ok(&["ingest", "more"]);
    sandbox.python("second_opinion.py", &["0", "600"]);
}
