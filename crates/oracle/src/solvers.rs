//! Asks z3 and cvc5.

#![allow(clippy::disallowed_methods, reason = "tests ask real solvers")]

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

/// The answers of one solver to the queries of a whole script, which it must take.
fn answers(solver: (&str, &[&str]), script: &str) -> Vec<Option<bool>> {
    let output = output_of(solver, script);
    let complaint = output.find("(error").map(|start| &output[start..]);
    assert!(complaint.is_none(), "{} said {}", solver.0, complaint.unwrap_or_default());
    let answer = |line| match line {
        "sat" => Some(Some(true)),
        "unsat" => Some(Some(false)),
        "unknown" => Some(None),
        _ => None,
    };
    output.lines().filter_map(answer).collect()
}

/// What z3 and cvc5 say of each script in half a second. Each solver has faults of its own, so it is `Some(false)`
/// if either says unsat, and else `Some(true)` if either says sat. The scripts have no logic and no query.
pub fn oracles(scripts: &[String]) -> Vec<Option<bool>> {
    joint_answers(scripts, "", |commands| format!("(set-logic ALL)\n{commands}(reset)\n"))
}

/// The same for scripts that declare nothing. They share one logic, which spares the solvers their slow `reset`.
pub fn ground_oracles(scripts: &[String]) -> Vec<Option<bool>> {
    joint_answers(scripts, "(set-logic ALL)\n", |commands| format!("(push 1)\n{commands}(pop 1)\n"))
}

/// Both solvers must take every script, but z3 only solves those that cvc5 has not refuted.
fn joint_answers(scripts: &[String], start: &str, scoped: fn(&str) -> String) -> Vec<Option<bool>> {
    let mut joint = vec![None; scripts.len()];
    for solver in SOLVERS.into_iter().rev() {
        let mut input = start.to_owned();
        for (script, &so_far) in scripts.iter().zip(&joint) {
            let query = if so_far == Some(false) { "" } else { "(check-sat)\n" };
            input += &scoped(&format!("{script}{query}"));
        }
        let open: Vec<_> = joint.iter_mut().filter(|so_far| **so_far != Some(false)).collect();
        let answers = answers(solver, &input);
        assert_eq!(answers.len(), open.len());
        for (so_far, answer) in open.into_iter().zip(answers) {
            *so_far = answer.or(*so_far);
        }
    }
    joint
}

/// The answers of z3 and of cvc5 to the queries of a whole script, which both must take.
pub fn answers_of_both(script: &str) -> [Vec<Option<bool>>; 2] {
    std::thread::scope(|scope| {
        let threads = SOLVERS.map(|solver| scope.spawn(move || answers(solver, script)));
        threads.map(|thread| thread.join().unwrap())
    })
}

/// The first complaint of `solver`, which is `z3` or `cvc5`, about a whole script.
pub fn refusal(solver: &str, script: &str) -> Option<String> {
    let output = output_of(*SOLVERS.iter().find(|(name, _)| *name == solver).unwrap(), script);
    output.find("(error").map(|start| output[start..].to_owned())
}
