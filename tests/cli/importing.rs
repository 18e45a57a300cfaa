use crate::sandbox::{Sandbox, assert_has};

const CLEAN: &str = "instance,solver,result,seconds\ns:t:0.smt2,a,sat,1.5\ns:t:0.smt2,b,unsat,2\ns:t:0.smt2,c,sat,3\n\
                     s:t:1.smt2,a,timeout,10\ns:t:1.smt2,b,unsat,0.25\ns:t:1.smt2,c,error,\n";
const ROWS: &str = "SELECT name, solver, result, par2 FROM results ORDER BY 1, 2";

fn sandbox() -> Sandbox {
    Sandbox::with_terms(&["(= x y)", "(distinct x x)"])
}

fn imported(text: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("r.csv", text);
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    sandbox
}

#[test]
fn the_majority_judges_until_an_answer_is_known() {
    let sandbox = imported(CLEAN);
    let verdicts = "SELECT verdict, basis, disputed FROM verdicts ORDER BY name";
    assert_eq!(sandbox.sql(verdicts), "sat,majority,true\nunsat,single,false");
    let table = sandbox.ok(&["qlang", "Extract ResultsTable From *", "--no-solve", "--format", "csv"]);
    assert_has(&table, "a@r,1,0,0,1,0,0,0,11.5,21.5,0,1\nb@r,0,2,0,0,0,1,1,2.25,20.25,0,1\n");
    assert_has(&table, "virtual best,1,1,0,0,0,0,,1.75,1.75");
    assert_eq!(sandbox.qlang("Select File From * Where isFaster(a@r, b@r) And isWrong(b@r)"), "0.smt2\n");
    sandbox.write("known.csv", "instance,answer\ns:t:0.smt2,unsat\n");
    sandbox.ok(&["import", "--answers", "known.csv"]);
    assert_has(&sandbox.sql(verdicts), "unsat,reference,true");
}

#[test]
fn importing_twice_changes_nothing() {
    let sandbox = imported(CLEAN);
    let before = sandbox.read(".smtquery/manifest.json");
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    assert_eq!(sandbox.read(".smtquery/manifest.json"), before);
}

#[test]
fn a_file_from_a_spreadsheet_imports_like_the_clean_one() {
    let semicolons =
        CLEAN.replace(',', ";").replace("1.5", "1,5").replace("0.25", "0,25").replace('\n', "\r\n");
    let saved = format!(
        "\u{feff}My results;;;\r\n;;;\r\n{};;;\r\n",
        semicolons.replace("instance", "Instance").replace(";sat", ";SAT")
    );
    assert_eq!(imported(&saved).sql(ROWS), imported(CLEAN).sql(ROWS));
}

#[test]
fn pycobench_logs_and_tables_match_by_path_suffix() {
    let log = "execute;a;/far/t/0.smt\nfinished;a;/far/t/0.smt;0;result: sat;;1.5\ntimeout;a;/far/t/1.smt\n";
    let wide = "name;a-runtime;a-result\n/far/t/0.smt;1.5;sat\n/far/t/1.smt;TO;TO\n";
    let new_log = log.replace("result:", "4.15.4-result:");
    let new_wide = wide.replace("a-result", "a-4.15.4-result");
    for text in [log, wide, &new_log, &new_wide] {
        assert_eq!(imported(text).sql(ROWS), "s:t:0.smt2,a@r,sat,1.5\ns:t:1.smt2,a@r,timeout,20.0");
    }
}

#[test]
fn a_failed_import_names_its_line_and_stores_nothing() {
    let sandbox = sandbox();
    sandbox.write("r.csv", format!("{CLEAN}s:t:1.smt2,d,maybe,1\n"));
    sandbox.run(&["import", "r.csv"]).fails(1, "line 8");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");
}

#[test]
fn a_run_without_an_answer_and_a_solver_that_contradicts_itself_are_reported() {
    let sandbox = sandbox();
    let finished = |file: u8, output: &str| format!("finished;a;/far/t/{file}.smt;0;{output};;1.5\n");
    sandbox.write("r.log", finished(0, "result: sat") + &finished(1, "done") + &finished(0, "result: unsat"));
    let ran = sandbox.run(&["import", "r.log", "--timeout", "10"]);
    assert_has(&ran.err, "1 run left out, since we find no answer in the output: line 2");
    assert_has(&ran.err, "both sat and unsat");
    assert_eq!(sandbox.sql("SELECT name, wrong, unstable FROM results"), "s:t:0.smt2,true,true");
}

#[test]
fn a_known_answer_for_a_file_of_another_family_is_not_taken() {
    let sandbox = sandbox();
    sandbox.write("known.csv", "instance,answer\nother/0.smt2,unsat\nt/1.smt2,unsat\n");
    let ran = sandbox.run(&["import", "--answers", "known.csv"]);
    assert_has(&ran.err, "--by-file-name");
    assert_has(&ran.ok(), "matched 1 of 2");
    assert_has(&sandbox.ok(&["import", "--answers", "known.csv", "--by-file-name"]), "matched 2 of 2");
}
