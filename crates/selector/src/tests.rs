use super::folds::{BY_FAMILY, BY_SHAPE, Fold};
use super::portfolio::Portfolio;
use super::schedule::{self, TimeSlice};
use super::*;

fn instance(number: usize, attempts: [(End, f64); 2]) -> Instance {
    Instance {
        name: number.to_string(),
        family: (number % 3).to_string(),
        logic: (number % 2).to_string(),
        shape: (number % 25).to_string(),
        bytes: 0.0,
        features: vec![number as f64],
        patterns: 0,
        is_tested: false,
        attempts: attempts.map(|(end, seconds)| Attempt { end, seconds }).into(),
    }
}

#[test]
fn a_portfolio_pays_for_its_steps_and_for_wrong_answers() {
    let portfolio =
        Portfolio { steps: vec![TimeSlice { solver: 0, seconds: 2.0 }], then: choice::Choice::Always(1) };
    let cost = |first, second| portfolio.cost(&instance(0, [first, second]), 10.0);
    assert_eq!(cost((End::Solved, 1.5), (End::Solved, 1.0)), 1.5);
    assert_eq!(cost((End::Solved, 3.0), (End::Solved, 1.0)), 3.0);
    assert_eq!(cost((End::GaveUp, 0.5), (End::Solved, 1.0)), 1.5);
    assert_eq!(cost((End::Wrong, 0.5), (End::Solved, 1.0)), 20.0);
    assert_eq!(cost((End::TimedOut, 10.0), (End::Solved, 9.0)), 20.0);
}

#[test]
fn the_best_schedule_tries_the_quick_solver_briefly() {
    let quick = instance(0, [(End::TimedOut, 100.0), (End::Solved, 0.9)]);
    let slow = instance(1, [(End::Solved, 50.0), (End::TimedOut, 100.0)]);
    let best = schedule::best(&[&quick, &slow], 100.0);
    assert_eq!((best.steps, best.last), (vec![TimeSlice { solver: 1, seconds: 1.0 }], 0));
}

#[test]
fn a_schedule_comes_back_to_a_solver_and_opens_with_its_short_steps() {
    let mut instances = vec![instance(0, [(End::Solved, 0.1), (End::TimedOut, 100.0)]); 50];
    instances.extend(vec![instance(1, [(End::TimedOut, 100.0), (End::Solved, 0.5)]); 10]);
    instances.push(instance(2, [(End::Solved, 18.0), (End::TimedOut, 100.0)]));
    instances.push(instance(3, [(End::TimedOut, 100.0), (End::Solved, 70.0)]));
    let best = schedule::best(&Vec::from_iter(&instances), 100.0);
    let steps = [(0, 0.1), (1, 0.5), (0, 20.0)].map(|(solver, seconds)| TimeSlice { solver, seconds });
    assert_eq!((&best.steps[..], best.last), (&steps[..], 1));
    assert_eq!(best.opening(100.0), &steps[..2]);
}

#[test]
fn no_fold_is_learned_from_an_instance_of_its_shapes() {
    let instances: Vec<Instance> = (0..40).map(|number| instance(number, [(End::Solved, 1.0); 2])).collect();
    let instances: Vec<&Instance> = instances.iter().collect();
    for key in [BY_SHAPE, BY_FAMILY] {
        let folds = Fold::all(&instances, &instances, key, 10, 1);
        assert_eq!(folds.iter().map(|fold| fold.positions.len()).sum::<usize>(), 40);
        for Fold { positions: fold, rest } in folds {
            let is_alike = |other: &&Instance| {
                fold.iter().any(|&at| instances[at].shape == other.shape || key(instances[at]) == key(other))
            };
            assert!(!rest.is_empty() && !rest.iter().any(is_alike));
        }
    }
}

#[test]
fn the_best_solver_of_a_logic_is_chosen_without_the_instance() {
    let solved = (End::Solved, 1.0);
    let unsolved = (End::TimedOut, 10.0);
    let attempts =
        |number: usize| if number.is_multiple_of(2) { [solved, unsolved] } else { [unsolved, solved] };
    let mut instances: Vec<Instance> = (0..21).map(|number| instance(number, attempts(number))).collect();
    // Its logic has no other instance, so it gets the solver that is best on the rest.
    instances.push(Instance { logic: "rare".into(), family: "rare".into(), ..instance(21, attempts(21)) });
    let instances = Vec::from_iter(&instances);
    let costs = validation::best_of_each_logic(
        &instances,
        &Fold::all(&instances, &instances, BY_FAMILY, 10, 1),
        10.0,
    );
    assert_eq!(costs, [vec![1.0; 21], vec![20.0]].concat());
}

/// Each of two solvers needs nearly the whole limit, and solves only where `is_first_right` says so.
fn scenario_of(is_first_right: impl Fn(usize) -> bool, features: impl Fn(usize) -> [f64; 2]) -> Scenario {
    let one = |number: usize| {
        let mut attempts = [(End::Solved, 9.0), (End::TimedOut, 10.0)];
        attempts.rotate_left(usize::from(!is_first_right(number)));
        Instance {
            shape: number.to_string(),
            features: features(number).into(),
            patterns: 1,
            ..instance(number, attempts)
        }
    };
    let names = |names: [&str; 2]| names.map(String::from).into();
    Scenario {
        solvers: names(["a", "b"]),
        features: names(["plain", "pattern"]),
        limit: 10.0,
        instances: (0..80).map(one).collect(),
    }
}

#[test]
fn a_model_has_patterns_only_if_they_help() {
    let is_even = |number: usize| number.is_multiple_of(2);
    let telling = |number| f64::from(u8::from(is_even(number)));
    let features = |scenario| train(&scenario, 1, &Progress::default()).unwrap().0.features;
    assert_eq!(features(scenario_of(is_even, |number| [0.0, telling(number)])), ["plain", "pattern"]);
    assert_eq!(features(scenario_of(is_even, |number| [telling(number); 2])), ["plain"]);
}

#[test]
fn nothing_is_learned_from_the_test() {
    // On the last twenty the feature says the opposite of what it does on the others.
    let mut scenario =
        scenario_of(|number| number.is_multiple_of(2) == (number < 60), |number| [(number % 2) as f64, 0.0]);
    scenario.instances[60..].iter_mut().for_each(|instance| instance.is_tested = true);
    scenario.instances[0].shape = "79".into();
    let (model, report) = train(&scenario, 1, &Progress::default()).unwrap();
    assert_eq!((report.instances, report.training_instances, report.gap_closed), (20, Some(59), -1.0));
    assert_eq!([0.0, 1.0].map(|feature| model.portfolio.then.solver(&[feature])), [0, 1]);
}

#[test]
fn nobody_is_called_the_best_where_nobody_has_solved_anything() {
    let mut scenario = scenario_of(|_| true, |_| [0.0; 2]);
    scenario.instances.iter_mut().for_each(|instance| instance.attempts[0].end = End::GaveUp);
    let error = train(&scenario, 1, &Progress::default()).unwrap_err();
    assert!(error.to_string().starts_with("no solver has solved any of the 80 instances"), "{error}");
}
