//! Checks on 98,083 real instances, against results that were worked out elsewhere. They need the folder
//! `../shared`, and run with `tests/run -- --ignored`.

use std::collections::HashMap;
use std::fs;
use std::sync::OnceLock;

use crate::docs::{blocks, commands};
use crate::sandbox::{BINARY, Sandbox, assert_has, project, shared};

const THREE_SETS: &str = "Leetcode, nornbenchmarks, woorpje";

/// With a store of the whole corpus. It is ingested once, and stays in the target folder.
fn corpus() -> Sandbox {
    static STORE: OnceLock<String> = OnceLock::new();
    let sandbox = Sandbox::new();
    let store = STORE.get_or_init(|| {
        let store = format!("{}/corpus", env!("CARGO_TARGET_TMPDIR"));
        let archive = shared("corpus/string-benchmarks.tar.zst");
        _ = fs::remove_dir_all(&store);
        let summary = sandbox.ok(&["--db", &store, "ingest", &archive, "--dialect", "legacy"]);
        assert_eq!(
            summary,
            "98083 added, 0 unchanged, 0 changed, 32245 duplicates, 0 unreadable, 813 ignored\n"
        );
        store
    });
    sandbox.shell(&format!("cp -r '{store}' .smtquery")).ok();
    sandbox
}

fn count(sandbox: &Sandbox, rest: &str) -> usize {
    sandbox.qlang(&format!("Select Name From {rest}")).lines().count()
}

fn with_answers() -> Sandbox {
    let sandbox = corpus();
    let answers = shared("expected/answers.csv");
    sandbox
        .shell(&format!(
            "smtquery import --answers '{answers}'; tail -n +2 '{answers}' | cut -d, -f1 > known.txt"
        ))
        .ok();
    sandbox
}

const CONTRADICTIONS: &str = "SELECT name, solver FROM results JOIN answers USING (formula) WHERE result IN ('sat', 'unsat') AND result <> answer";

#[test]
#[ignore = "needs ../shared"]
fn all_facts_are_the_expected_ones() {
    let sandbox = corpus();
    sandbox.shell(&format!("zstd -dc '{}' > facts.csv", shared("expected/facts.csv.zst"))).ok();
    sandbox.shell("smtquery sql --format csv \"SELECT $(head -1 facts.csv) FROM instances ORDER BY name\" | cmp - facts.csv").ok();
    let expected = sandbox.shell("awk -F, '$8 == \"true\" && $6 == \"false\" { print $1 }' facts.csv").ok();
    assert!(sandbox.qlang("Select Name From * Where (isQuadratic and (not hasRegex)).") == expected);
}

#[test]
#[ignore = "needs ../shared"]
fn the_counts_of_the_literature_come_out() {
    let sandbox = corpus();
    assert_eq!(
        [count(&sandbox, "woorpje Where isQuadratic"), count(&sandbox, "woorpje Where isQuadraticEquations")],
        [166, 192]
    );
    assert_eq!(sandbox.sql("SELECT sum(memberships) FROM instances WHERE benchmark = 'kaluza'"), "207039");
    let mine = sandbox.ok(&[
        "--udfs",
        &project("examples/udfs"),
        "qlang",
        "Select Name From kaluza Where myLength And hasRegex",
    ]);
    assert_eq!(mine.lines().count(), 19_812);
}

#[test]
#[ignore = "needs ../shared"]
fn the_figures_in_the_docs_are_current() {
    let sandbox = corpus();
    let blocks = blocks("docs/fragments.md");
    let commands: Vec<_> = blocks.iter().flat_map(|(_, text)| commands(text)).collect();
    assert!(!commands.is_empty());
    commands
        .iter()
        .for_each(|(command, expected)| assert_eq!(sandbox.shell(command).ok(), *expected, "{command}"));
}

#[test]
#[ignore = "needs ../shared"]
fn broken_cases_are_refused_at_their_line() {
    let ran = Sandbox::new().run(&["ingest", &shared("cases/broken"), "--set", "broken"]);
    for row in fs::read_to_string(shared("cases/broken.csv")).unwrap().lines().skip(1) {
        assert_has(&ran.err, &format!("{}:", row.split(',').take(2).collect::<Vec<_>>().join(":")));
    }
    assert_eq!(ran.status, Some(3));
}

/// `solve` starts the command line that solves the readable cases.
fn cases_get_their_verdicts(solve: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &shared("cases/readable")]);
    sandbox.shell(&format!("{solve} --timeout 5")).ok();
    let verdicts = sandbox.ok(&[
        "sql",
        "--format",
        "csv",
        "SELECT name AS instance, verdict AS answer FROM verdicts ORDER BY 1",
    ]);
    // The list has the answer to the first query, and the verdict on a script is that on its last.
    let listed = fs::read_to_string(shared("cases/readable.csv")).unwrap();
    assert_eq!(verdicts, listed.replace("push-pop-status.smt2,sat", "push-pop-status.smt2,unsat"));
    let wrong = sandbox.ok(&["qlang", "--no-solve", "Select File From * Where isWrong(CVC5)"]);
    assert_eq!(wrong, "loop-corners.smt2\nregex-difference.smt2\n");
}

#[test]
#[ignore = "needs ../shared"]
fn readable_cases_get_their_verdicts() {
    cases_get_their_verdicts("smtquery solve");
}

#[test]
#[ignore = "needs ../shared, Slurm and root"]
fn readable_cases_get_their_verdicts_through_slurm() {
    cases_get_their_verdicts(&format!(
        "'{}' {BINARY} solve --slurm --partition main",
        shared("tools/local-slurm")
    ));
}

#[test]
#[ignore = "needs ../shared"]
fn published_results_give_the_published_scores() {
    let sandbox = corpus();
    let ran = sandbox.run(&["import", &shared("results/published.csv"), "--timeout", "120"]);
    assert_has(&(ran.out + &ran.err), "31416 of 31416");
    assert_eq!(sandbox.sql("SELECT count(*), count(DISTINCT name) FROM results"), "31479,4497");
    assert_eq!(
        sandbox.sql("SELECT count(*), count(*) - count(verdict) FROM verdicts WHERE disputed"),
        "334,3"
    );
    let wrong = ["z3-trau", "z3-alpha", "z3strRE"]
        .map(|solver| count(&sandbox, &format!("* Where isWrong({solver}@published)")));
    assert_eq!(wrong, [199, 127, 8]);
    let par2 = |solver| {
        sandbox
            .sql(&format!("SELECT round(sum(par2))::BIGINT FROM results WHERE solver = '{solver}@published'"))
    };
    // Four answers of ostrich came after the limit, and three of z3-noodler are disputed. None of them is solved.
    assert_eq!(["cvc5", "z3", "ostrich", "z3-noodler"].map(par2), ["33451", "36425", "43920", "7848"]);

    sandbox.shell(&format!("smtquery import '{}'/* --origin log --timeout 120", shared("results/logs"))).ok();
    let differing = "SELECT count(*), count(*) FILTER (WHERE a.result <> b.result) FROM results a JOIN results b USING (name) \
                     WHERE a.solver LIKE '%@log' AND b.solver = split_part(a.solver, '-', 1) || '@published'";
    assert_eq!(sandbox.sql(differing), "1618,0");
}

#[test]
#[ignore = "needs ../shared"]
fn no_verdict_of_real_solvers_contradicts_a_known_answer() {
    let sandbox = corpus();
    let answers = shared("expected/answers.csv");
    sandbox.shell(&format!("tail -n +2 '{answers}' > known.csv; cut -d, -f1 known.csv > known.txt")).ok();
    sandbox.ok(&[
        "solve",
        "--from",
        "@known.txt Sample 200 Seed 1",
        "--solvers",
        "CVC5,Z3Seq",
        "--timeout",
        "1",
    ]);
    let verdicts = sandbox.sql("SELECT name, verdict FROM verdicts WHERE verdict IS NOT NULL");
    let known = sandbox.read("known.csv");
    // A verdict also reaches the copies of an instance, which need not be listed.
    let answers: HashMap<_, _> = known.lines().filter_map(|line| line.split_once(',')).collect();
    let judged: Vec<_> = verdicts
        .lines()
        .filter_map(|line| line.split_once(','))
        .filter(|(name, _)| answers.contains_key(name))
        .collect();
    assert!(judged.len() > 150);
    judged.iter().for_each(|(name, verdict)| assert_eq!(answers[name], *verdict, "{name}"));

    // Imported any earlier, the answers would decide the verdicts.
    sandbox.ok(&["import", "--answers", &shared("expected/answers.csv")]);
    assert_eq!(sandbox.sql(CONTRADICTIONS), "");
}

#[test]
#[ignore = "needs ../shared"]
fn built_in_solvers_contradict_no_known_answer_and_decide_the_quadratic_equations() {
    let sandbox = with_answers();
    sandbox.ok(&[
        "solve",
        "--from",
        "@known.txt",
        "--solvers",
        "Bounded,Nielsen",
        "--rlimit",
        "2000",
        "--timeout",
        "5",
    ]);
    assert_eq!(sandbox.sql(CONTRADICTIONS), "");
    assert_eq!(
        sandbox.sql("SELECT count(*) FILTER (WHERE model_check <> 'valid'), count(model) > 1000 FROM runs"),
        "0,true"
    );
    let query = "Select Name From woorpje Where isQuadratic And (isSAT(Nielsen) Or isUNSAT(Nielsen))";
    assert_eq!(sandbox.ok(&["qlang", query, "--timeout", "120"]).lines().count(), 166);
}

#[test]
#[ignore = "needs ../shared"]
fn written_instances_have_the_same_facts_and_both_solvers_read_them() {
    let sandbox = corpus();
    let names = sandbox.qlang("Select Name From * Sample 1000 Seed 1");
    sandbox.write("names.txt", names);
    let header = sandbox.shell(&format!("zstd -dc '{}' | sed -n 1p", shared("expected/facts.csv.zst"))).ok();
    let facts = &format!("Select {} From @names.txt", header.trim());
    sandbox.write("paths.txt", sandbox.qlang("Extract SMTLib From @names.txt"));
    sandbox.ok(&["--db", "again", "ingest", "output/smtfiles", "--dialect", "standard"]);
    assert!(sandbox.ok(&["--db", "again", "qlang", facts]) == sandbox.qlang(facts));
    sandbox
        .shell(
            "while read -r f; do grep -Ev '^\\((check-sat|exit|set-option)' \"$f\"; echo '(reset)'; done < paths.txt > all.smt2",
        )
        .ok();
    // z3 says `unsupported` to a logic that it does not know, such as SLIA, and goes on rightly.
    let complaints = sandbox.shell("z3 all.smt2; cvc5 --incremental --strings-exp all.smt2").ok();
    assert_eq!(complaints.replace("unsupported\n", ""), "");
}

#[test]
#[ignore = "needs ../shared"]
fn functions_keep_the_answer_of_z3() {
    let sandbox = corpus();
    sandbox.write(
        "names.txt",
        sandbox
            .qlang(&format!("Select Name From {THREE_SETS}, kaluza Where dag_nodes < 300 Sample 60 Seed 1")),
    );
    let select = |rest: String| {
        sandbox.ok(&["qlang", &format!("Select Name From @names.txt Where {rest}"), "--timeout", "1"])
    };
    let keeping = "RenameVariables DisjoinConstraints ReduceNegations EqualsTrue InlineDefinitions Simplify";
    for function in
        keeping.split(' ').chain(["Restrict2WEQ", "Restrict2Length", "Restrict2RegEx", "SplitIndependent"])
    {
        assert_eq!(
            select(format!("hasValidModel(Z3Seq) Apply {function} Where isUNSAT(Z3Seq)")),
            "",
            "{function}"
        );
    }
    for function in keeping.split(' ') {
        assert_eq!(
            select(format!("isUNSAT(Z3Seq) Apply {function} Where hasValidModel(Z3Seq)")),
            "",
            "{function}"
        );
    }
    assert!(
        ["isSAT(Z3Seq)", "isUNSAT(Z3Seq)"].iter().all(|said| select((*said).into()).lines().count() > 10)
    );
}
