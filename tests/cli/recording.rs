//! `record` never saves a false `:status`.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_has};

const SOLVERS: [&str; 2] = ["z3 -in", "cvc5 --incremental --lang smt2"];

/// The statuses that are saved of `conversation`.
fn statuses(solver: &str, conversation: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("said", conversation);
    let saved = sandbox
        .shell(&format!("smtquery record --out got -- {solver} < said > heard || true; cat got/*"))
        .ok();
    saved
        .lines()
        .filter_map(|line| Some(line.strip_prefix("(set-info :status ")?.trim_end_matches(')').into()))
        .collect()
}

#[test]
fn output_that_looks_like_an_answer_and_a_hidden_refusal_give_no_false_status() {
    for (conversation, expected) in [
        ("(echo \"unsat\")(assert true)(check-sat)", &["sat"][..]),
        (
            "(set-option :produce-models true)(set-logic QF_LIA)(assert ((_ divisible 2) 3))(check-sat)",
            &["unknown"],
        ),
        ("(check-sat)(get-model)(assert ((_ divisible 2) 3))(check-sat)", &["sat", "unknown"]),
        ("(declare-const p Bool)(get-consequences (p) (p))(assert false)(check-sat)", &["unknown"]),
        ("(check-sat-assuming (missing))(assert false)(check-sat)", &["unknown", "unknown"]),
    ] {
        assert_eq!(statuses("z3 -in", conversation), expected, "{conversation}");
    }
}

/// A conversation on four Booleans, and the true answer to each of its queries. Since it only asserts literals, we
/// know those without a solver. `is_polite` leaves out what a solver may refuse.
fn conversation(random: &mut ChaCha8Rng, is_polite: bool) -> (String, Vec<&'static str>) {
    let mut text = String::from("(set-option :produce-models true)\n(set-logic ALL)\n");
    text.extend((0..4).map(|number| format!("(declare-const p{number} Bool)\n")));
    let mut scopes: Vec<Vec<(u8, bool)>> = vec![Vec::new()];
    let mut answers = Vec::new();
    let printing =
        ["(echo \"unsat\")", "(echo \"sat\")", "(get-info :name)", "(echo \"(error \"\"no\"\")\")"];
    let risky = [
        "(get-model)",
        "(get-value (p0))",
        "(get-unsat-core)",
        "(set-option :no-such-option true)",
        "(set-option :print-success true)",
        "(get-consequences (p0) (p1))",
        "(get-value (missing))",
    ];
    for _ in 0..25 {
        let literal = (random.random_range(0..4), random.random());
        let written = if literal.1 { format!("p{}", literal.0) } else { format!("(not p{})", literal.0) };
        let answer = |assumed: Option<(u8, bool)>| {
            let all: Vec<(u8, bool)> = scopes.iter().flatten().copied().chain(assumed).collect();
            if all.iter().any(|&(name, sign)| all.contains(&(name, !sign))) { "unsat" } else { "sat" }
        };
        let command = match random.random_range(0..if is_polite { 14 } else { 19 }) {
            0..4 => {
                scopes.last_mut().unwrap().push(literal);
                format!("(assert {written})")
            }
            4..6 => {
                scopes.push(Vec::new());
                "(push 1)".into()
            }
            6..8 if scopes.len() > 1 => {
                scopes.pop();
                "(pop 1)".into()
            }
            6..11 => {
                answers.push(answer(None));
                "(check-sat)".into()
            }
            11 => {
                answers.push(answer(Some(literal)));
                format!("(check-sat-assuming ({written}))")
            }
            12..14 => printing.choose(random).unwrap().to_string(),
            14..17 => risky.choose(random).unwrap().to_string(),
            17 => {
                // It is false, and z3 refuses it.
                scopes.last_mut().unwrap().extend([(0, true), (0, false)]);
                "(assert ((_ divisible 2) 3))".into()
            }
            _ => {
                answers.push("unknown");
                "(check-sat-assuming (missing))".into()
            }
        };
        text += &(command + "\n");
    }
    answers.push("unknown");
    (text + "(check-sat-assuming (missing))\n", answers)
}

#[test]
fn on_random_conversations_each_saved_status_is_true_and_none_is_lost_without_cause() {
    for seed in 0..40 {
        let is_polite = seed % 4 == 0;
        let (text, truth) = conversation(&mut ChaCha8Rng::seed_from_u64(seed), is_polite);
        for solver in SOLVERS {
            let saved = statuses(solver, &text);
            let is_true =
                |(saved, truth): (&String, &&str)| saved == truth || (saved == "unknown" && !is_polite);
            assert!(
                saved.iter().zip(&truth).all(is_true),
                "{solver} on\n{text}\nsaved {saved:?}, not {truth:?}"
            );
            assert_eq!(saved.len(), truth.len(), "{solver} on\n{text}");
        }
    }
}

#[test]
fn a_line_without_an_end_is_not_held_and_the_child_of_a_wrapper_dies_with_it() {
    let sandbox = Sandbox::new();
    sandbox.program("wrapper", "sleep 600 & echo $! > child; head -c 300000000 /dev/zero");
    let piped = "echo '(check-sat)' | /usr/bin/env python3 -c \"import resource, subprocess; \
        subprocess.run('smtquery record --out got -- wrapper'.split(), stdout=subprocess.DEVNULL); \
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 150_000)\"";
    assert_has(&sandbox.shell(piped).ok(), "True");
    let is_dead = || !sandbox.shell("grep State /proc/$(cat child)/status").out.contains("sleeping");
    crate::sandbox::wait_until("the child has died", is_dead);
}
