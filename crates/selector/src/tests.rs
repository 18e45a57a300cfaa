use super::folds::{BY_FAMILY, BY_SHAPE, folds, outside};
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
        let folds = folds(&instances, key, 10, 1);
        assert_eq!(folds.concat().len(), 40);
        for fold in folds {
            let rest = outside(&instances, &fold);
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
    let costs = validation::best_of_each_logic(&Vec::from_iter(&instances), BY_FAMILY, 10.0, 1);
    assert_eq!(costs, [vec![1.0; 21], vec![20.0]].concat());
}
