use oracle::{Arbitrary, oracles, script};
use progress::Progress;
use rand::RngExt;
use smtlib::Dialect;
use smtlib::eval::Evaluator;

use crate::{Allowance, bounded, nielsen};

/// What a built-in solver says of each script: `Some(true)` for sat. Its models must be valid.
fn answers(name: &str, scripts: &[String], steps: i64) -> Vec<Option<bool>> {
    let solve = if name == "Bounded" { bounded::solve } else { nielsen::solve };
    let progress = Progress::default();
    let answer = |script: &String| {
        let formula = smtlib::read(script.as_bytes(), Dialect::Standard).unwrap();
        let model = solve(&formula, &mut Allowance::new(600.0, 4096, Some(steps), &progress)).ok()?;
        if let Some(model) = &model {
            let value =
                |id| model.iter().find(|(variable, _)| *variable == id).map(|(_, value)| value.clone());
            assert_eq!(Evaluator::default().holds(&formula, value), Some(true), "{name} on {script}");
        }
        Some(model.is_some())
    };
    scripts.iter().map(answer).collect()
}

/// Returns how often it said unsat, and how often sat.
fn never_contradicts_both_oracles(name: &str, scripts: &[String]) -> [usize; 2] {
    let answers = answers(name, scripts, 3000);
    // A valid model needs no second opinion.
    let refuted: Vec<String> = scripts
        .iter()
        .zip(&answers)
        .filter(|(_, answer)| **answer == Some(false))
        .map(|(script, _)| script.clone())
        .collect();
    for (script, said) in refuted.iter().zip(oracles(&refuted)) {
        assert_ne!(said, Some(true), "{name} says unsat of {script}");
    }
    [refuted.len(), answers.iter().filter(|&&answer| answer == Some(true)).count()]
}

/// An equation in which each variable stands `times` times at most.
fn equation(arbitrary: &mut Arbitrary, times: usize) -> String {
    let mut sides = [String::new(), String::new()];
    let mut left = [("x", times), ("y", times)];
    for _ in 0..8 {
        let word = match left.get_mut(arbitrary.random.random_range(0..4)) {
            Some((variable, left @ 1..)) => {
                *left -= 1;
                *variable
            }
            _ => arbitrary.pick(r#""a","b","ab""#),
        };
        sides[arbitrary.random.random_range(0..2)] += &format!(" {word}");
    }
    format!("(= (str.++ \"\" \"\"{}) (str.++ \"\" \"\"{}))", sides[0], sides[1])
}

fn with_lengths() -> Vec<String> {
    let one = |seed| {
        let mut arbitrary = Arbitrary::new(seed);
        let length = arbitrary.pick(
            "true,(< (str.len x) (str.len y)),(= (str.len x) (+ (* 2 (str.len y)) 1)),(<= (+ (str.len x) (str.len y)) 3),\
             (not (<= (str.len x) 1)),(= (str.len x) i (- 3 (str.len y))),(or (= (str.len x) 2) (= y \"a\"))",
        );
        script(&[equation(&mut arbitrary, 3), length.into()])
    };
    (0..300).map(one).collect()
}

#[test]
fn bounded_is_sound_on_any_formula() {
    let bounds = "(<= 0 (+ (str.len x) (str.len y)) 2)".to_owned();
    let one = |seed: u64| {
        let mut terms = Arbitrary::new(seed).assertions(3);
        terms.extend(
            seed.is_multiple_of(2).then(|| [bounds.clone(), "(<= (- 1) i 2)".into()]).into_iter().flatten(),
        );
        script(&terms)
    };
    let scripts: Vec<String> =
        (0..400).map(one).filter(|script| !script.contains("(_ re.loop 2 1)")).collect();
    let [unsat, sat] = never_contradicts_both_oracles("Bounded", &[scripts, with_lengths()].concat());
    assert!(unsat > 50 && sat > 150, "{unsat} unsat, {sat} sat");
}

#[test]
fn nielsen_is_sound_with_length_constraints() {
    let [unsat, sat] = never_contradicts_both_oracles("Nielsen", &with_lengths());
    assert!(unsat > 50 && sat > 30, "{unsat} unsat, {sat} sat");
}

#[test]
fn nielsen_decides_every_quadratic_equation() {
    let scripts: Vec<String> =
        (0..300).map(|seed| script(&[equation(&mut Arbitrary::new(seed), 2)])).collect();
    assert_eq!(never_contradicts_both_oracles("Nielsen", &scripts).iter().sum::<usize>(), scripts.len());
}
