//! Asks z3 and cvc5.

use std::io::Write;
use std::process::{Command, Stdio};

const SOLVERS: [(&str, &[&str]); 2] =
    [("z3", &["-t:500"]), ("cvc5", &["--strings-exp", "--fp-exp", "--incremental", "--tlimit-per=500"])];

fn output_of((program, arguments): (&str, &[&str]), script: &str) -> String {
    let mut file = tempfile::Builder::new().suffix(".smt2").tempfile().unwrap();
    file.write_all(script.as_bytes()).unwrap();
    let output = Command::new(program).args(arguments).arg(file.path()).stdin(Stdio::null()).output();
    let output = output.unwrap_or_else(|cause| panic!("{program}: {cause}; `tests/run` installs it"));
    String::from_utf8(output.stdout).unwrap()
}

fn answers(output: &str) -> Vec<Option<bool>> {
    let answer = |line| match line {
        "sat" => Some(Some(true)),
        "unsat" => Some(Some(false)),
        "unknown" => Some(None),
        _ => None,
    };
    output.lines().filter_map(answer).collect()
}

/// What z3 and cvc5 say of each script in half a second: `Some(true)` for sat. The scripts have no logic and
/// no query.
pub fn oracles(scripts: &[String]) -> Vec<[Option<bool>; 2]> {
    let input: String =
        scripts.iter().map(|script| format!("(set-logic ALL)\n{script}(check-sat)\n(reset)\n")).collect();
    paired_answers(&input, scripts.len())
}

/// The same for scripts that declare nothing. They share one logic, which spares the solvers their slow `reset`.
pub fn ground_oracles(scripts: &[String]) -> Vec<[Option<bool>; 2]> {
    let scopes: String =
        scripts.iter().map(|script| format!("(push 1)\n{script}(check-sat)\n(pop 1)\n")).collect();
    paired_answers(&format!("(set-logic ALL)\n{scopes}"), scripts.len())
}

fn paired_answers(script: &str, queries: usize) -> Vec<[Option<bool>; 2]> {
    let [z3, cvc5] = answers_of_both(script);
    assert!(z3.len() == queries && cvc5.len() == queries);
    z3.into_iter().zip(cvc5).map(Into::into).collect()
}

/// The answers of z3 and of cvc5 to the queries of a whole script, which both must take.
pub fn answers_of_both(script: &str) -> [Vec<Option<bool>>; 2] {
    std::thread::scope(|scope| {
        let threads = SOLVERS.map(|solver| scope.spawn(move || (solver.0, output_of(solver, script))));
        threads.map(|thread| {
            let (name, output) = thread.join().unwrap();
            let complaint = output.find("(error").map(|start| &output[start..]);
            assert!(complaint.is_none(), "{name} said {}", complaint.unwrap_or_default());
            answers(&output)
        })
    })
}

/// The first complaint of `solver`, which is `z3` or `cvc5`, about a whole script.
pub fn refusal(solver: &str, script: &str) -> Option<String> {
    let output = output_of(*SOLVERS.iter().find(|(name, _)| *name == solver).unwrap(), script);
    output.find("(error").map(|start| output[start..].to_owned())
}
