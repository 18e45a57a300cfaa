//! SMT-LIB's catalog, `History`, and the awards.

use crate::sandbox::{Sandbox, assert_has, project, shared};

/// Benchmark 4 is a script of two queries. The date of 2012 is the one that the real catalog has.
const ROWS: &str = "
INSERT INTO Families VALUES (1, '2011-f');
INSERT INTO Licenses VALUES (1, 'CC BY', 'https://example.org/by');
INSERT INTO Benchmarks (id, name, family, logic, isIncremental, size, license, generatedOn, category, queryCount) VALUES
    (1, 'sub/a.smt2', 1, 'QF_LIA', 0, 111, 1, '2011-02-03 00:00:00', 'crafted', 1),
    (2, 'sub/b.smt2', 1, 'QF_LIA', 0, 222, 1, NULL, 'crafted', 1),
    (3, 'c.smt2', 1, 'QF_BV', 0, 333, 1, NULL, 'random', 1),
    (4, 'd.smt2', 1, 'QF_BV', 1, 444, 1, NULL, 'random', 2);
INSERT INTO Queries (id, benchmark, idx, assertsCount, status, inferredStatus) VALUES (1, 1, 1, 5, 'sat', NULL),
    (2, 2, 1, 6, 'unknown', 'sat'), (7, 3, 1, 7, 'unknown', NULL), (8, 4, 1, 1, 'sat', NULL), (9, 4, 2, 2, 'unsat', NULL);
INSERT INTO Symbols VALUES (1, 'let'), (2, '=');
INSERT INTO SymbolCounts VALUES (1, 1, 10), (2, 1, 20), (2, 2, 20), (2, 9, 30);
INSERT INTO Solvers VALUES (1, 'Z3'), (2, 'Yices');
INSERT INTO Evaluations (id, name, date, wallclockLimit, memoryLimit) VALUES
    (1, 'SMT-COMP 2012', '2011-06-30', 100, 1.5), (2, 'SMT-COMP 2024', '2024-07-22', 20, NULL);
INSERT INTO SolverVariants VALUES (1, 'z3 3.2', 1, 1), (2, 'z3 4.0', 1, 1), (3, 'yices', 2, 1), (4, 'Yices2', 2, 2), (5, 'yices2', 2, 2);
INSERT INTO TargetSolvers VALUES (1, 1, 3);
INSERT INTO Results (evaluation, query, solverVariant, cpuTime, wallclockTime, status) VALUES
    (1, 1, 1, NULL, 50, 'sat'), (1, 1, 2, NULL, '-', 'sat'), (1, 1, 3, NULL, 2, 'unsat'),
    (1, 2, 1, NULL, 99.5, 'unknown'), (1, 2, 2, NULL, 3, 'unknown'), (1, 2, 3, NULL, NULL, 'timeout'),
    (1, 7, 1, NULL, 1, 'sat'), (1, 7, 2, NULL, 1, 'sat'), (1, 7, 3, NULL, 1, 'unsat'),
    (2, 1, 4, 1.5, 1, 'sat'), (2, 2, 4, 2.5, 2, 'unsat'),
    (2, 8, 5, NULL, NULL, 'sat'), (2, 9, 5, NULL, NULL, 'unsat'), (2, 8, NULL, NULL, NULL, 'sat'), (2, 5, 4, 1, 1, 'sat');
INSERT INTO Ratings (query, evaluation, rating) VALUES (2, 2, 0.25), (2, 1, 1.0);
";

fn with_catalog() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rows.sql", ROWS);
    sandbox
        .shell(&format!("cat '{}' rows.sql | sqlite3 -bail c.sqlite", project("tests/fixtures/catalog.sql")))
        .ok();
    sandbox
}

fn imported() -> Sandbox {
    let sandbox = with_catalog();
    let ran = sandbox.run(&["import", "c.sqlite"]);
    assert_has(&ran.err, "2 results left out");
    assert_has(&ran.ok(), "2 evaluations: 12 runs added, 0 replaced, 2 new answers");
    sandbox
}

#[test]
fn each_evaluation_is_an_origin_and_the_variants_of_a_solver_have_one_vote() {
    let sandbox = imported();
    let results = "SELECT file, solver, result, seconds, standing FROM results JOIN instances USING (name) \
        WHERE time_limit = 100 AND memory_limit = 1536 ORDER BY 1, 2";
    assert_eq!(
        sandbox.sql(results).replace("@SMT-COMP 2012", ""),
        "a.smt2,yices,unsat,2.0,wrong\na.smt2,z3 3.2,sat,50.0,correct\na.smt2,z3 4.0,sat,100.0,correct\n\
         b.smt2,yices,timeout,100.0,unsolved\nb.smt2,z3 3.2,timeout,99.5,unsolved\nb.smt2,z3 4.0,unknown,3.0,unsolved\n\
         c.smt2,yices,unsat,1.0,disputed\nc.smt2,z3 3.2,sat,1.0,disputed\nc.smt2,z3 4.0,sat,1.0,disputed"
    );
    assert_eq!(
        sandbox.sql("SELECT DISTINCT substr(date, 1, 10) FROM builds ORDER BY 1"),
        "2012-06-30\n2024-07-22"
    );
    let scores = "smtquery qlang --no-solve 'Extract Scores From *' --solvers @2024";
    let columns = ["solver", "correct", "wall"];
    assert_eq!(sandbox.columns(scores, &columns), "Yices2@SMT-COMP 2024,2,3.0");
    assert_eq!(sandbox.columns(&format!("{scores} --incremental"), &columns), "Yices2@SMT-COMP 2024,2,20.0");
    assert_eq!(sandbox.shell("ls c.sqlite*").ok(), "c.sqlite\n");
}

#[test]
fn files_that_we_lack_have_their_headers_and_get_their_history_when_they_come() {
    let sandbox = imported();
    let header =
        "SELECT bytes, assertions, queries, status, generated_on, target_solver FROM instances ORDER BY file";
    assert_eq!(
        sandbox.sql(header),
        "111,5,1,sat,2011-02-03,yices\n222,6,1,unknown,,\n333,7,1,unknown,,\n444,,2,sat,,"
    );
    let history =
        "SELECT name, first_run, first_solved, rating FROM history WHERE name LIKE '%QF_LIA%' ORDER BY 1";
    let years = "non-incremental:QF_LIA/2011-f/sub:a.smt2,2012,2012,\nnon-incremental:QF_LIA/2011-f/sub:b.smt2,2012,2024,0.25";
    assert_eq!(sandbox.sql(history), years);

    sandbox.write("in/QF_LIA/2011-f/sub/b.smt2", "(set-logic QF_LIA)(assert false)(check-sat)");
    sandbox.ok(&["ingest", "in"]);
    assert_has(&sandbox.sql(history), "QF_LIA:2011-f/sub:b.smt2,2012,2024,0.25\n");
    let counts = "SELECT file, bytes, query, sum(count) FROM instances JOIN symbol_counts USING (formula) GROUP BY ALL ORDER BY 1";
    assert_eq!(sandbox.sql(counts), "a.smt2,111,1,30\nb.smt2,43,1,20\nd.smt2,444,2,30");
    assert_has(&sandbox.ok(&["import", "c.sqlite"]), "0 runs added, 0 replaced, 0 new answers");
    sandbox.ok(&["publish", "site"]);
    assert_eq!(sandbox.ok(&["--db", "site", "sql", history]), sandbox.ok(&["sql", history]));
}

#[test]
fn two_benchmarks_that_turn_out_to_be_copies_have_their_counts_once() {
    let sandbox = imported();
    ["a", "b"]
        .iter()
        .for_each(|name| sandbox.write(&format!("in/QF_LIA/2011-f/sub/{name}.smt2"), "(check-sat)"));
    let equations =
        "SELECT count FROM instances JOIN symbol_counts USING (formula) WHERE symbol = '=' AND has_content";
    for command in ["smtquery ingest in", "smtquery import c.sqlite"] {
        sandbox.shell(command).ok();
        assert_eq!(sandbox.sql(equations), "20\n20");
    }
}

#[test]
fn a_part_of_the_catalog_leaves_the_other_parts_as_they_are() {
    let sandbox = with_catalog();
    let counts = "SELECT (SELECT count(*) FROM runs) AS runs, (SELECT count(*) FROM answers) AS answers, \
        (SELECT count(*) FROM ratings) AS ratings";
    for (part, expected) in [
        ("--evaluations 2024 --logics qf_lia", "2,1,1"),
        ("--logics QF_BV", "6,2,1"),
        ("--evaluations smt-comp-2012", "12,2,2"),
        ("--logics QF_LIA", "12,2,2"),
    ] {
        sandbox.shell(&format!("smtquery import c.sqlite {part}")).ok();
        assert_eq!(sandbox.sql(counts), expected, "{part}");
    }
    sandbox
        .run(&["import", "c.sqlite", "--evaluations", "2013"])
        .fails(2, "it has SMT-COMP 2012, SMT-COMP 2024");
    sandbox.run(&["import", "c.sqlite", "--logics", "QF_LAI"]).fails(2, "QF_LIA");
}

#[test]
fn a_cut_file_and_another_database_change_nothing() {
    let sandbox = with_catalog();
    sandbox
        .shell("head -c -9 c.sqlite > end.sqlite; head -c 20 c.sqlite > start.sqlite; zstd -q c.sqlite")
        .ok();
    sandbox.shell("sqlite3 other.db 'CREATE TABLE Benchmarks (id)'").ok();
    for (file, cause) in [
        ("end.sqlite", "cut short"),
        ("start.sqlite", "cut short"),
        ("other.db", "no table `Queries`"),
        ("c.sqlite.zst", "compressed"),
    ] {
        sandbox.run(&["import", file]).fails(1, cause);
    }
    assert!(!sandbox.path(".smtquery").exists());
}

#[test]
fn history_is_on_the_instances_that_the_years_share() {
    let sandbox = imported();
    let history = |query: &str| {
        sandbox.columns(&format!("smtquery qlang {query}"), &["year", "solver", "instances", "solved"])
    };
    let expected =
        "2012,Virtual Best,2,1\n2012,Z3,2,1\n2012,Yices,2,0\n2024,Virtual Best,2,2\n2024,Yices,2,2";
    let expected = expected.replace("Virtual Best", results::VIRTUAL_BEST);
    assert_eq!(history("'Extract History From *'"), expected);
    assert_has(&sandbox.read("output/history.svg"), "2018");
    assert_has(&history("'Extract History From *' --timeout 10"), "2012,Z3,2,0");
    assert_has(&history("'Extract History(2005, 2012) From *'"), "2012,Z3,3,1");
    sandbox.run(&["qlang", "Extract History(2025) From *"]).fails(2, "no selected instance has results");
}

#[test]
fn the_awards_compare_with_the_second_and_with_the_virtual_best() {
    let sandbox = Sandbox::new();
    let mut table = String::from("instance,solver,result,seconds\n");
    // In QF_UF the wrong answer of `d` takes it out of the virtual best.
    for (logic, solver, answers) in [
        ("QF_UF", "a", "sat sat sat unknown"),
        ("QF_UF", "b", "sat unknown unknown unknown"),
        ("QF_UF", "c", "sat unknown unknown unknown"),
        ("QF_UF", "d", "unsat sat sat sat"),
        ("QF_BV", "a", "sat unknown"),
        ("QF_BV", "b", "sat sat"),
    ] {
        table.extend(
            answers
                .split(' ')
                .zip(0..)
                .map(|(answer, file)| format!("{logic}/f/{file}.smt2,{solver},{answer},1\n")),
        );
    }
    sandbox.write("r.csv", table);
    sandbox.ok(&["import", "r.csv", "--timeout", "10", "--keep-unmatched"]);
    let award = |name: &str| {
        let query = format!("smtquery qlang --no-solve 'Extract Scores({name}) From *'");
        sandbox.columns(&query, &["division", "solver", "correct_score", "time_score"])
    };
    assert_eq!(award("biggest_lead"), "QF_Equality,a@r,2.0,0.5\nQF_Bitvec,b@r,1.5,0.666667");
    // The division has 5 of the 8 correct answers of sound solvers, and `a` alone has two of its three instances.
    assert_has(
        &award("sat, largestContribution"),
        "QF_Equality,a@r,0.416667,-1.25\nQF_Equality,b@r,0.0,0.0\n",
    );
    sandbox.run(&["qlang", "--no-solve", "Extract Scores(sat, unsat) From *"]).fails(2, "one kind");
}

#[test]
#[ignore = "needs ../shared"]
fn the_published_awards_of_the_unsat_core_track_are_reproduced() {
    let sandbox = Sandbox::new();
    let file = |name: &str| shared(&format!("results/competition/{name}-2024.json.gz"));
    sandbox.ok(&["import", &file("results-uc"), "--timeout", "1200", "--origin", "c", "--keep-unmatched"]);
    sandbox.ok(&["import", &file("benchmarks")]);
    for (award, winner) in [
        ("biggest_lead", "QF_NonLinearRealArith,cvc5@c,1695.0,0.000154\n"),
        ("largest_contribution", "QF_Equality_Bitvec,Yices2@c,0.024298,0.008289\n"),
    ] {
        let query = format!("smtquery qlang --no-solve 'Extract Scores({award}, sequential) From *'");
        let table = sandbox.columns(&query, &["division", "solver", "correct_score", "time_score"]);
        assert!(table.starts_with(winner), "{table}");
    }
}
