//! Verdicts and residual programs against the interpreter, on seeded random programs and all short inputs.

#![allow(clippy::disallowed_macros, reason = "it reports how many programs were decided")]

use progress::Progress;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use smtquery_supercompiler::{Budget, Ending, Program, Verdict, prove};

fn budget() -> Budget {
    Budget::new(None, 1 << 30, &Progress::default())
}

fn word(random: &mut StdRng, lengths: std::ops::RangeInclusive<usize>) -> String {
    (0..random.random_range(lengths)).map(|_| ['a', 'b', 'c'][random.random_range(0..3)]).collect()
}

/// All words up to a length, short ones first. No program has a `z`.
fn inputs(alphabet: &str, longest: usize) -> Vec<Vec<u32>> {
    let mut all = vec![Vec::new()];
    for index in 0.. {
        if all[index].len() == longest {
            break;
        }
        all.extend(
            alphabet.chars().map(|next| [&all[index][..], &[next.into()]].concat()).collect::<Vec<_>>(),
        );
    }
    all
}

/// One to three passes that replace or delete a word, and then a test for a word. The test is often for a word
/// that a pass removes, so that many programs are safe.
fn chain_of_passes(random: &mut StdRng) -> String {
    let mut call = "x".to_string();
    let mut rules = String::new();
    let mut removed = Vec::new();
    for pass in 0..random.random_range(1..=3) {
        let name = format!("Pass{pass}");
        let old = word(random, 1..=3);
        let new = word(random, 0..=2);
        let shorter = word(random, 0..=old.len() - 1);
        let (start, further_rules) = match random.random_range(0..3) {
            0 => ("", format!("{name}(x \"{old}\" y) = x \"{new}\" {name}(y); {name}(x) = x;")),
            1 => ("", format!("{name}(x \"{old}\" y) = {name}(x \"{shorter}\" y); {name}(x) = x;")),
            _ => (
                "\"\", ",
                format!("{name}(d, x \"{old}\" y) = {name}(d x \"{new}\", y); {name}(d, x) = d x;"),
            ),
        };
        call = format!("{name}({start}{call})");
        rules += &format!("{further_rules}\n");
        removed.push(old);
    }
    let tested =
        removed.get(random.random_range(0..=removed.len())).cloned().unwrap_or_else(|| word(random, 1..=3));
    format!("Go(x) = Test({call});\n{rules}Test(x \"{tested}\" y) = false; Test(x) = true;")
}

/// Any rules at all: with repeated character variables, copied strings, nested calls, and calls that match no rule.
fn wild_program(random: &mut StdRng) -> String {
    let patterns = |random: &mut StdRng, count: usize| {
        let mut names = Vec::new();
        let mut item = |random: &mut StdRng| {
            let name = match random.random_range(0..6) {
                0 | 1 => return format!("\"{}\"", word(random, 0..=2).replace('c', "a")),
                2 => format!("$c{}", random.random_range(0..2)),
                _ => format!("x{}", names.len()),
            };
            names.push(name.clone());
            name
        };
        let mut pattern = |_| Vec::from_iter((0..random.random_range(1..=4)).map(|_| item(random))).join(" ");
        (Vec::from_iter((0..count).map(&mut pattern)).join(", "), names)
    };
    fn expression(random: &mut StdRng, names: &[String], depth: usize) -> String {
        let item = |random: &mut StdRng| match random.random_range(0..8) {
            0 if depth > 0 => format!("One({})", expression(random, names, depth - 1)),
            1 if depth > 0 => {
                format!("Two({}, {})", expression(random, names, depth - 1), expression(random, names, 0))
            }
            2.. if !names.is_empty() && random.random_bool(0.8) => {
                names[random.random_range(0..names.len())].clone()
            }
            _ => format!("\"{}\"", word(random, 0..=1)),
        };
        Vec::from_iter((0..random.random_range(1..=2)).map(|_| item(random))).join(" ")
    }
    let start = ["Test(One(x))", "Test(Two(x, x))", "Test(Two(\"a\", x) \"b\")", "Two(One(x), x)"]
        [random.random_range(0..4)];
    let mut source = format!("Go(x) = {start};\n");
    for (name, count, last) in [("One", 1, "One(x) = x;"), ("Two", 2, "Two(x, y) = y x;")] {
        for _ in 0..random.random_range(1..=2) {
            let (patterns, names) = patterns(random, count);
            source += &format!("{name}({patterns}) = {};\n", expression(random, &names, 2));
        }
        source += if random.random_bool(0.8) { last } else { "" };
    }
    source + &format!("\nTest({}) = false; Test(x) = true;", patterns(random, 1).0)
}

/// Checks the proof of one program on `inputs`. It gives the verdict, and the length of the shortest counterexample.
fn checked(source: &str, inputs: &[Vec<u32>], work: u64) -> (Verdict, Option<usize>) {
    let program = Program::parse(source).expect(source);
    let proof = prove(&program, &budget().with_work(work)).unwrap();
    let residual = proof.graph.map(|graph| graph.residual(&program));
    let residual = residual.map(|text| (Program::parse(&text).expect(&text), text));
    let ending = |program: &Program, input, steps| {
        program.run(input, steps, &Budget::new(None, 1 << 20, &Progress::default())).map(|run| run.ending)
    };
    let mut shortest = None;
    for input in inputs {
        let of_program = ending(&program, input, 40).unwrap_or(Ending::Unfinished);
        shortest = shortest.or((of_program == Ending::Truth(false)).then_some(input.len()));
        if let Some((residual, text)) = residual.as_ref().filter(|_| of_program != Ending::Unfinished) {
            let other = ending(residual, input, 400).unwrap();
            assert!(
                of_program == other || matches!((&of_program, &other), (Ending::Stuck(_), Ending::Stuck(_))),
                "{input:?}: {of_program:?}, {other:?}\n{source}\n{text}"
            );
        }
    }
    match &proof.verdict {
        Verdict::Safe => assert_eq!(shortest, None, "{source}"),
        Verdict::Unsafe { input, steps } => {
            assert_eq!(ending(&program, input, *steps), Ok(Ending::Truth(false)), "{source}");
            assert_eq!(ending(&program, input, steps - 1), Ok(Ending::Unfinished), "{source}");
        }
        Verdict::Unknown(_) => {}
    }
    (proof.verdict, shortest)
}

#[test]
fn most_chains_of_passes_are_decided_and_none_wrongly() {
    let mut random = StdRng::seed_from_u64(20);
    let inputs = inputs("abcz", 5);
    let mut faulty = 0;
    let mut refuted = 0;
    let mut others = 0;
    let mut proven = 0;
    for _ in 0..200 {
        let source = chain_of_passes(&mut random);
        match checked(&source, &inputs, 200_000_000) {
            (Verdict::Unsafe { input, .. }, Some(shortest)) => {
                assert!(input.len() <= 2 * shortest, "{input:?}\n{source}");
                faulty += 1;
                refuted += 1;
            }
            (_, Some(_)) => faulty += 1,
            (verdict, None) => {
                (others, proven) = (others + 1, proven + usize::from(verdict == Verdict::Safe))
            }
        }
    }
    println!("refuted {refuted} of {faulty}, proved {proven} of {others}");
    assert!(faulty >= 50 && refuted * 100 >= 95 * faulty, "{refuted} of {faulty}");
    assert!(others >= 50 && proven * 100 >= 70 * others, "{proven} of {others}");
}

#[test]
fn no_verdict_or_residual_of_any_program_is_wrong() {
    let mut random = StdRng::seed_from_u64(21);
    let inputs = inputs("abz", 5);
    let verdicts: Vec<_> =
        (0..400).map(|_| checked(&wild_program(&mut random), &inputs, 3_000_000).0).collect();
    let safe = verdicts.iter().filter(|verdict| **verdict == Verdict::Safe).count();
    let unknown = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Unknown(_))).count();
    println!("{safe} safe and {unknown} unknown of {}", verdicts.len());
    assert!(safe >= 50 && unknown <= 100);
}
