//! Results whose files the store does not have, and the files of SMT-COMP and BenchExec.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_has, project, script, shared};

/// Each row is a track, a solver, a file of the family `f` of QF_S, a result and a wall time.
fn competition(rows: &[(&str, &str, &str, &str, f64)]) -> String {
    let entry = |&(track, solver, name, result, seconds): &(&str, &str, &str, &str, f64)| {
        let file =
            json!({ "incremental": track == "Incremental", "logic": "QF_S", "family": ["f"], "name": name });
        json!({ "track": track, "solver": solver, "file": file, "result": result, "cpu_time": 4.0 * seconds,
            "wallclock_time": seconds, "memory_usage": 1024.0, "nb_answers": 3 })
    };
    json!({ "results": rows.iter().map(entry).collect::<Vec<_>>() }).to_string()
}

const IMPORT: &str = "smtquery import --keep-unmatched --timeout 100";

fn with_absent_instances() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows =
        [("SingleQuery", "a+b", "0.smt2", "sat", 1.0), ("SingleQuery", "a+b", "1.smt2", "unsat", 30.0)];
    sandbox.write("r.json", competition(&rows));
    let ran = sandbox.shell(&format!("{IMPORT} r.json"));
    assert_eq!((ran.status, ran.err.as_str()), (Some(0), ""));
    sandbox
}

fn scores(sandbox: &Sandbox, query: &str, flags: &[&str]) -> String {
    sandbox.ok(&[&["qlang", "--no-solve", "--format", "csv", query], flags].concat())
}

#[test]
fn an_instance_without_content_has_a_logic_and_a_family_and_no_facts() {
    let sandbox = with_absent_instances();
    assert_eq!(
        sandbox.sql("SELECT name, logic, family, division, has_content, error FROM instances LIMIT 1"),
        "non-incremental:QF_S/f:0.smt2,QF_S,f,QF_Strings,false,"
    );
    for condition in ["isQuadratic", "Not isQuadratic", "Not uses(str.len)", "depth >= 0"] {
        assert_eq!(sandbox.qlang(&format!("Select Name From * Where {condition}")), "", "{condition}");
    }
    assert_eq!(sandbox.qlang("Select File From * Where logic = QF_S And isSAT(a+b@r)"), "0.smt2\n");
    assert_eq!(sandbox.qlang("Extract SMTLib From *"), "");
    sandbox.shell("smtquery solve --solvers Bounded; smtquery compact; smtquery verify").ok();
    assert_eq!(
        sandbox.sql("SELECT count(*) FROM runs UNION ALL SELECT count(*) FROM features ORDER BY 1"),
        "0\n2"
    );
}

#[test]
fn a_file_that_is_ingested_later_gets_its_results_and_pruning_leaves_the_others() {
    let sandbox = with_absent_instances();
    sandbox.write("in/mine/QF_S/f/0.smt2", script("(= x y)"));
    sandbox.ok(&["ingest", "in", "--prune"]);
    let rows = "SELECT name, has_content, result FROM instances JOIN results USING (name) ORDER BY 1";
    let expected = "mine:QF_S/f:0.smt2,true,sat\nnon-incremental:QF_S/f:1.smt2,false,unsat";
    assert_eq!(sandbox.sql(rows), expected);
    assert_has(&sandbox.shell(&format!("{IMPORT} r.json")).ok(), "0 runs added, 0 replaced");
    assert_eq!(sandbox.sql("SELECT count(*) FROM instances"), "2");
}

#[test]
fn a_result_file_may_be_compressed_or_in_an_archive_beside_other_files() {
    let sandbox = with_absent_instances();
    let pack =
        "gzip -k r.json; printf '\\0' > junk; echo hi > README; tar -cJf r.json.tar.xz junk README r.json.gz";
    sandbox.shell(pack).ok();
    for file in ["r.json.gz", "r.json.tar.xz"] {
        assert_has(
            &sandbox.shell(&format!("{IMPORT} {file}")).ok(),
            "matched 2 of 2 rows\n0 runs added, 0 replaced",
        );
    }
    sandbox.shell(&format!("head -c 60 r.json.gz > cut.gz; {IMPORT} cut.gz")).fails(1, "cut.gz");
}

#[test]
fn tracks_stay_apart_even_when_they_come_one_at_a_time() {
    let sandbox = with_absent_instances();
    sandbox.write(
        "more.json",
        competition(&[
            ("Parallel", "a+b", "0.smt2", "sat", 2.0),
            ("Incremental", "a+b", "0.smt2", "Timeout", 101.0),
        ]),
    );
    for added in ["2 runs added", "0 runs added"] {
        assert_has(&sandbox.shell(&format!("{IMPORT} more.json --origin r")).ok(), added);
    }
    assert_eq!(
        sandbox.sql("SELECT solver, mode, count(*) FROM runs GROUP BY 1, 2 ORDER BY 1, 2"),
        "a+b/Parallel@r,plain,1\na+b@r,incremental,1\na+b@r,plain,2"
    );
    assert_has(&scores(&sandbox, "Extract Scores From *", &["--incremental"]), "\na+b@r,0,3,101.0,404.0\n");
}

#[test]
fn each_kind_of_score_counts_its_own_answers_and_a_dispute_counts_for_nobody() {
    let sandbox = with_absent_instances();
    let rows = [
        ("SingleQuery", "c", "0.smt2", "sat", 2.0),
        ("SingleQuery", "c", "1.smt2", "unsat", 20.0),
        ("SingleQuery", "c", "2.smt2", "sat", 1.0),
        ("SingleQuery", "a+b", "2.smt2", "unsat", 1.0),
    ];
    sandbox.write("more.json", competition(&rows));
    sandbox.shell(&format!("{IMPORT} more.json --origin r")).ok();
    let ran = sandbox.run(&["qlang", "--no-solve", "--format", "csv", "Extract Scores From * By logic"]);
    assert_has(&ran.err, "Left out 1 instance on which solvers disagree");
    assert_eq!(
        ran.ok(),
        "logic,solver,errors,correct,wall,cpu\nQF_S,c@r,0,2,22.0,88.0\nQF_S,a+b@r,0,2,31.0,124.0\n"
    );
    for (kind, expected) in [
        ("sequential", "c@r,0,2,22.0,88.0\na+b@r,0,1,1.0,4.0\n"),
        ("24s", "c@r,0,2,22.0,88.0\na+b@r,0,1,1.0,4.0\n"),
        ("sat", "a+b@r,0,1,1.0,4.0\nc@r,0,1,2.0,8.0\n"),
        ("unsat", "c@r,0,1,20.0,80.0\na+b@r,0,1,30.0,120.0\n"),
    ] {
        assert_eq!(
            scores(&sandbox, &format!("Extract Scores({kind}) From *"), &[]).split_once('\n').unwrap().1,
            expected,
            "{kind}"
        );
    }
    assert_has(
        &scores(&sandbox, "Extract Scores From *", &["--timeout", "10"]),
        "\na+b@r,0,1,1.0,4.0\nc@r,0,1,2.0,8.0\n",
    );
    sandbox.write("known.csv", "instance,answer\nQF_S/f/2.smt2,unsat\n");
    sandbox.ok(&["import", "--answers", "known.csv"]);
    assert_has(
        &scores(&sandbox, "Extract Scores From *", &[]),
        "\na+b@r,0,3,32.0,128.0\nc@r,1,2,23.0,92.0\n",
    );
}

#[test]
fn a_core_scores_the_assertions_that_it_leaves_out_and_a_refuted_one_is_an_error() {
    let sandbox = Sandbox::new();
    let rows = [
        ("UnsatCore", "refuted", "0.smt2", "UnsatCoreNotValidated", 0.5),
        ("UnsatCore", "sat", "0.smt2", "sat", 1.0),
        ("UnsatCore", "right", "0.smt2", "unsat", 2.0),
    ];
    sandbox.write("r.json", competition(&rows));
    sandbox.shell(&format!("{IMPORT} r.json")).ok();
    let others = "refuted@r,1,0,0.5,2.0\nsat@r,1,0,1.0,4.0\n";
    let unknown = sandbox.run(&["qlang", "--no-solve", "--format", "csv", "Extract Scores From *"]);
    assert_has(&unknown.err, "list of benchmarks");
    assert_has(&unknown.out, &format!("\nright@r,0,,2.0,8.0\n{others}"));

    let file = json!({ "incremental": false, "logic": "QF_S", "family": ["f"], "name": "0.smt2" });
    let list =
        json!({ "incremental": [], "non_incremental": [{ "file": file, "status": "unsat", "asserts": 10 }] });
    sandbox.write("benchmarks.json", list.to_string());
    assert_has(&sandbox.ok(&["import", "benchmarks.json"]), "1 new answer");
    assert_has(&scores(&sandbox, "Extract Scores From *", &[]), &format!("\nright@r,0,7,2.0,8.0\n{others}"));
}

#[test]
fn in_model_validation_only_a_valid_model_scores_and_output_that_is_no_model_is_no_error() {
    let sandbox = Sandbox::new();
    let table = "benchmark,solver,status,cpu time,wallclock time,result,model_validator_status,model_validator_error,\
        model_validator_exception\nQF_BV/f/a.smt2,valid,complete,1,1,sat,VALID,none,-\n\
        QF_BV/f/a.smt2,invalid,complete,2,2,--,INVALID,missing_model_value,-\n\
        QF_BV/f/a.smt2,silent,complete,3,3,--,INVALID,unhandled_exception,one part, and another\n\
        QF_BV/f/b.smt2,unsat,complete,4,4,unsat,UNKNOWN,none,-\n";
    sandbox.write("r.csv", table);
    sandbox.shell(&format!("{IMPORT} r.csv")).ok();
    let expected =
        "\nvalid@r,0,1,1.0,1.0\nsilent@r,0,0,0.0,0.0\ninvalid@r,1,0,2.0,2.0\nunsat@r,1,0,4.0,4.0\n";
    assert_has(&scores(&sandbox, "Extract Scores From *", &[]), expected);
}

#[test]
fn outcomes_that_grew_in_layers_equal_those_judged_at_once() {
    let layered = Sandbox::new();
    let at_once = Sandbox::new();
    let header = "instance,solver,result,seconds\n";
    let mut all = String::from(header);
    for solver in 0..20 {
        let row = |file: usize| {
            format!(
                "s/t/{file}.smt2,s{solver},{},{file}\n",
                ["sat", "unsat", "timeout"][(file + solver / 2) % 3]
            )
        };
        let rows: String =
            (0..30).filter(|file| solver == 0 || (file * 7 + solver) % 5 == 0).map(row).collect();
        layered.write(&format!("{solver}/r.csv"), format!("{header}{rows}"));
        layered.shell(&format!("{IMPORT} {solver}/r.csv")).ok();
        all += &rows;
    }
    at_once.write("r.csv", all);
    at_once.shell(&format!("{IMPORT} r.csv")).ok();
    let rows = "SELECT * FROM outcomes ORDER BY formula, solver";
    assert_eq!(layered.sql(rows), at_once.sql(rows));
    layered.ok(&["compact"]);
    assert_eq!(layered.sql(rows), at_once.sql(rows));
}

/// With the `files` of the competition under the origin `c`.
fn with_published(files: &[&str], limit: &str, runs: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (position, file) in files.iter().enumerate() {
        let path = shared(&format!("results/competition/{file}"));
        let flags = ["--timeout", limit, "--origin", "c", "--keep-unmatched"];
        sandbox.ok(&[&["import", &path], &flags[..if position == 0 { 5 } else { 4 }]].concat());
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), runs);
    sandbox
}

/// The competition gives its times to the hundredth.
#[track_caller]
fn assert_figures(sandbox: &Sandbox, query: &str, flags: &[&str], published: &[&str]) {
    let rounded = |cell: &str| {
        cell.parse::<f64>()
            .ok()
            .filter(|_| cell.contains('.'))
            .map_or(cell.into(), |time| format!("{time:.2}"))
    };
    let table = scores(sandbox, query, flags).replace('\n', ",");
    let table = table.split(',').map(rounded).collect::<Vec<_>>().join(",");
    published.iter().for_each(|figure| assert_has(&table, figure));
}

const BY_LOGIC: &str = "Extract Scores From * By logic";
const BY_DIVISION: &str = "Extract Scores From * By division";

#[test]
#[ignore = "needs ../shared"]
fn single_queries_get_their_published_scores() {
    let parallel = with_published(&["results-parallel-2025.json.gz"], "1200", "951");
    let published =
        ["QF_BV,STP-Parti-Bitwuzla@c,0,27,11013.02,515738.73", "QF_BV,Bitwuzla@c,0,21,5755.06,255193.48"];
    assert_figures(&parallel, BY_LOGIC, &[], &published);
    let strings = with_published(&["starexec-2019-strings.csv.tar.xz"], "2400", "47338");
    let published = [
        "QF_SLIA,CVC4-2019-06-03-d350fe1-wrapped-sq@c,0,23102,",
        "QF_SLIA,master-2018-06-10-b19c840-competition-default@c,0,22641,",
    ];
    assert_figures(&strings, BY_LOGIC, &[], &published);
}

#[test]
#[ignore = "needs ../shared"]
fn the_incremental_track_gets_its_published_scores() {
    let sandbox = with_published(&["results-inc-2025.json.gz"], "1200", "65327");
    let published = [
        "QF_BV,Yices2@c,0,14610,",
        "QF_BV,Bitwuzla@c,0,14582,",
        "QF_BV,cvc5@c,0,14087,",
        "QF_BV,SMTInterpol@c,0,8798,",
    ];
    assert_figures(&sandbox, BY_LOGIC, &["--incremental"], &published);
    let time = "Extract Scores From * Where division = QF_NonLinearIntArith";
    assert_figures(&sandbox, time, &["--incremental", "--solvers", "cvc5@c"], &[",129769.6"]);
    let table = scores(&sandbox, "Extract ResultsTable From * Where logic = QF_BV", &["--incremental"]);
    assert_has(table.lines().last().unwrap(), ",,14735,");
    assert_eq!(sandbox.sql("SELECT count(*) FROM instances WHERE division IS NULL"), "0");
}

#[test]
#[ignore = "needs ../shared"]
fn unsat_cores_and_models_get_their_published_scores() {
    let cores = with_published(&["results-uc-2024.json.gz", "benchmarks-2024.json.gz"], "1200", "141661");
    let published = [
        "QF_Bitvec,Bitwuzla@c,0,2370581,",
        "QF_Bitvec,Yices2@c,0,2146412,",
        "QF_Bitvec,cvc5@c,0,1037741,",
        "QF_Datatypes,cvc5@c,0,1352497,",
        "QF_Datatypes,SMTInterpol@c,0,213258,",
    ];
    assert_figures(&cores, BY_DIVISION, &[], &published);
    let models = with_published(&["starexec-2020-models.tar.xz"], "1200", "75622");
    let published = [
        "QF_BV,z3-4.8.8@c,1,",
        "QF_BV,Yices 2.6.2 model-walidation for SMTCOMP2020@c,43,",
        "QF_BV,MathSAT5-mv@c,104,",
        "QF_BV,Bitwuzla@c,0,",
    ];
    assert_figures(&models, BY_LOGIC, &[], &published);
}

/// BenchExec needs control groups of its own, which few machines give a test.
#[test]
fn the_xml_of_benchexec_imports_with_its_limits() {
    let sandbox = Sandbox::with_samples();
    let run = |file: &str, status: &str, seconds: f64| {
        let columns = format!(
            "<column title='cputime' value='{seconds}s'/><column title='memory' value='4096B'/><column title='status' value='{status}'/><column title='walltime' value='{seconds}s'/>"
        );
        format!(
            "<run name='{0}' files='[{0}]'>{columns}</run>",
            project(&format!("data/equations/quadratic/{file}"))
        )
    };
    let runs = run("swap.smt2", "true", 0.25) + &run("clash.smt2", "TIMEOUT", 3.0);
    sandbox.write(
        "z3.xml",
        format!(
            "<?xml version='1.0'?><result tool='Z3' timelimit='2s' memlimit='2147483648B'>{runs}</result>"
        ),
    );
    sandbox.ok(&["import", "z3.xml"]);
    assert_eq!(
        sandbox
            .sql("SELECT solver, result, seconds, cpu_limit, memory_limit, peak_memory FROM runs ORDER BY 2"),
        "Z3@z3,sat,0.25,2.0,2048,4096\nZ3@z3,timeout,3.0,2.0,2048,4096"
    );
}

/// A scan of that many is told which columns have only one value.
#[test]
fn the_last_of_many_runs_counts_where_it_alone_differs() {
    let sandbox = Sandbox::new();
    let rows: String = (0..50_000).map(|n| format!("s/f/{n}.smt2,a,sat,1\ns/f/{n}.smt2,b,sat,2\n")).collect();
    let last = "s/f/x.smt2,a,sat,1\ns/f/x.smt2,b,unsat,1\ns/f/y.smt2,a,sat,11\ns/f/y.smt2,b,sat,3\n";
    sandbox.write("r.csv", format!("instance,solver,result,seconds\n{rows}{last}"));
    sandbox.ok(&["import", "r.csv", "--keep-unmatched", "--timeout", "10"]);
    assert_eq!(
        scores(&sandbox, "Extract Scores From *", &[]),
        "solver,errors,correct,wall,cpu\nb@r,0,50001,100003.0,\na@r,0,50000,50000.0,\n"
    );
    let others = "SELECT solver, standing FROM standings WHERE standing <> 'correct' ORDER BY 1, 2";
    assert_eq!(sandbox.sql(others), "a@r,disputed\na@r,unsolved\nb@r,disputed");
}
