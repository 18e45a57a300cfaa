use std::convert::Infallible;

use foldhash::HashMap;
use indexmap::IndexSet;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::effects::Effects;
use crate::{Arena, Cost, Dimension, Point, Race, Search, Start, complete};

/// An arena whose costs come from a formula. A point whose first value is 3 is barred.
struct Table<F> {
    truth: F,
    known: HashMap<(Point, usize), Cost>,
    spent: f64,
}

fn table<F: Fn(&Point, usize) -> f64>(truth: F) -> Table<F> {
    Table { truth, known: HashMap::default(), spent: 0.0 }
}

impl<F: Fn(&Point, usize) -> f64> Arena for Table<F> {
    type Candidate = Point;
    type Error = Infallible;

    fn run(&mut self, starts: &[Start<Point>]) -> Result<(), Infallible> {
        for start in starts {
            assert!(!start.is_answered_by(self.cost(start.candidate, start.task)), "{start:?} is needless");
            let truth = (self.truth)(start.candidate, start.task);
            let cost = start.cap.filter(|&cap| cap < truth).map_or(Cost::Exactly(truth), Cost::AtLeast);
            self.spent += cost.least();
            self.known.insert((start.candidate.clone(), start.task), cost);
        }
        Ok(())
    }

    fn cost(&self, candidate: &Point, task: usize) -> Cost {
        self.known.get(&(candidate.clone(), task)).copied().unwrap_or(Cost::Unknown)
    }

    fn is_barred(&self, candidate: &Point) -> bool {
        candidate[0] == Some(3)
    }
}

#[test]
fn a_hopeless_challenger_is_cut_and_a_barred_one_never_wins() {
    let mut arena = table(|point, _| [0.5, 1e6, 0.9, 0.1, 1.0][point[0].unwrap_or(4)]);
    let tasks = Vec::from_iter(0..16);
    let race = Race { champion: &vec![None], tasks: &tasks, first_round: 2, ceiling: f64::INFINITY };
    let Ok(winners) = race.run(&mut arena, (0..4).map(|value| vec![Some(value)]).collect());
    assert_eq!(winners, [[Some(0)]]);
    // The champion and the winner alone cost 24.
    assert!(arena.spent < 40.0, "{}", arena.spent);
}

#[test]
fn a_run_that_was_cut_too_early_is_done_again() {
    let mut arena = table(|point, task| if point[0].is_none() { 1.0 } else { [3.0, 0.1, 0.1, 0.1][task] });
    let race = Race { champion: &vec![None], tasks: &[0, 1, 2, 3], first_round: 4, ceiling: f64::INFINITY };
    assert_eq!(race.run(&mut arena, vec![vec![Some(0)]]), Ok(vec![vec![Some(0)]]));
}

#[test]
fn the_search_finds_the_changes_that_matter_and_undoes_the_others() {
    let truth = |point: &Point, task: usize| {
        let distance = point[1].map_or(50, |value| value.abs_diff(37)) as f64;
        let factor = if point[2] == Some(1) { 0.5 } else { 1.0 };
        (1 + task % 5) as f64 * (1.0 + distance) * factor
    };
    let dimensions = [(3, false), (100, true), (3, false), (2, false), (4, false)];
    let dimensions = dimensions.map(|(size, is_ordered)| Dimension { size, is_ordered });
    for seed in 0..10 {
        let mut arena = table(truth);
        let mut search = Search::new(dimensions.into(), (0..30).collect(), seed);
        (0..20).for_each(|_| assert_eq!(search.step(&mut arena), Ok(true)));
        assert!(!search.is_simplified);
        let Ok(()) = search.simplify(&mut arena);
        assert!(search.is_simplified);
        assert_eq!(search.champion(), &[None, Some(37), Some(1), None, None], "seed {seed}");
    }
}

#[test]
fn a_change_that_alone_solves_one_task_of_many_is_not_undone() {
    let mut arena = table(|point, task| if point[0].is_some() && task == 7 { 0.0 } else { 1.0 });
    let dimensions = vec![Dimension { size: 1, is_ordered: false }; 2];
    let mut search = Search::new(dimensions, (0..30).collect(), 0);
    while search.step(&mut arena) == Ok(true) {}
    search.champions.push(vec![Some(0), Some(0)]);
    let Ok(()) = search.simplify(&mut arena);
    assert_eq!(search.champion(), &[Some(0), None]);
}

#[test]
fn a_small_gain_on_each_task_is_found_and_kept_and_a_gain_by_chance_is_not() {
    for (gains, kept) in [([0.5, 0.5], Some(0)), ([3.0, -2.0], None)] {
        for seed in 0..10 {
            let mut arena = table(|point, task| 100.0 - point[0].map_or(0.0, |_| gains[task % 2]));
            let dimensions = vec![Dimension { size: 1, is_ordered: false }; 2];
            let mut search = Search::new(dimensions, (0..30).collect(), seed);
            while search.step(&mut arena) == Ok(true) {}
            let Ok(()) = search.simplify(&mut arena);
            assert_eq!(search.champion(), &[kept, None], "seed {seed}");
        }
    }
}

#[test]
fn tasks_that_no_point_solves_are_left_out_of_the_races() {
    let is_solvable = |task: usize| task.is_multiple_of(10);
    let truth = |point: &Point, task| if is_solvable(task) && point[4] == Some(1) { 1.0 } else { 100.0 };
    for seed in 0..10 {
        let mut arena = table(truth);
        let mut search =
            Search::new(vec![Dimension { size: 2, is_ordered: false }; 6], (0..200).collect(), seed);
        (0..40).for_each(|_| assert_eq!(search.step(&mut arena), Ok(true)));
        let Ok(()) = search.simplify(&mut arena);
        assert_eq!(search.champion(), &[None, None, None, None, Some(1), None], "seed {seed}");
        assert!(search.tasks().iter().all(|&task| is_solvable(task)), "seed {seed}");
    }
}

#[test]
fn a_change_that_matters_only_where_the_champion_gains_least_is_not_undone() {
    let truth = |point: &Point, task: usize| match task {
        0..20 if point[0].is_some() => 1.0,
        20.. if point[1].is_some() => 50.0,
        _ => 100.0,
    };
    let mut arena = table(truth);
    let mut search = Search::new(vec![Dimension { size: 1, is_ordered: false }; 3], (0..60).collect(), 0);
    while search.step(&mut arena) == Ok(true) {}
    search.champions.push(vec![Some(0); 3]);
    let Ok(()) = search.simplify(&mut arena);
    assert_eq!(search.champion(), &[Some(0), Some(0), None]);
}

#[test]
fn a_change_that_saves_a_moment_on_one_fast_task_is_undone() {
    let truth = |point: &Point, task: usize| match (point[0], point[1]) {
        (None, _) => 2.0,
        (_, None) if task == 3 => 0.125,
        _ => 0.05,
    };
    let mut arena = table(truth);
    let mut search = Search::new(vec![Dimension { size: 1, is_ordered: false }; 2], (0..7).collect(), 0);
    while search.step(&mut arena) == Ok(true) {}
    assert_eq!(search.champion(), &[Some(0), Some(0)]);
    let Ok(()) = search.simplify(&mut arena);
    assert_eq!(search.champion(), &[Some(0), None]);
}

#[test]
fn in_a_small_space_the_one_task_on_which_a_change_gains_is_found() {
    let truth = |point: &Point, task| match point[0] {
        Some(0) if task == 7 => 1.0,
        Some(1) if task != 7 => 150.0,
        _ => 100.0,
    };
    for seed in 0..10 {
        let mut arena = table(truth);
        let mut search = Search::new(vec![Dimension { size: 3, is_ordered: false }], (0..40).collect(), seed);
        while search.step(&mut arena) == Ok(true) {}
        assert_eq!(search.champion(), &[Some(0)], "seed {seed}");
    }
}

#[test]
fn the_search_of_a_small_space_ends_once_each_point_has_met_each_task_that_told_nothing() {
    let mut arena = table(|_, _| 1.0);
    let mut search = Search::new(vec![Dimension { size: 2, is_ordered: false }], (0..30).collect(), 0);
    assert!((0..10).any(|_| search.step(&mut arena) == Ok(false)));
    assert_eq!(arena.known.len(), 3 * 30);
    assert_eq!(search.champion(), &[None]);
}

#[test]
fn the_effects_of_options_are_told_apart_on_tasks_of_any_size_and_a_barred_point_is_no_example() {
    let truth = |point: &Point, task: usize| match point[0] {
        Some(3) => 1.0,
        _ => {
            let gain = if point[1].is_some_and(|value| value >= 80) { 30.0 } else { 0.0 };
            let loss = if point[2].is_some() { 20.0 } else { 0.0 };
            100.0 * (1 + task) as f64 - gain + loss
        }
    };
    let dimensions = [(4, false), (100, true), (1, false)];
    let dimensions = dimensions.map(|(size, is_ordered)| Dimension { size, is_ordered });
    let random = &mut SmallRng::seed_from_u64(0);
    let mut arena = table(truth);
    let mut points = IndexSet::new();
    for task in (0..400).map(|run| run % 5) {
        let any = |one: &Dimension| one.value_on(random.random_range(0..one.levels()), random);
        let point = Vec::from_iter(dimensions.iter().map(any));
        let Ok(()) = complete(&mut arena, &[&point], &[task]);
        points.insert(point);
    }
    let effects = Effects::of(&arena, &dimensions, &Vec::from_iter(&points), &[0, 1, 2, 3, 4]);
    let best = effects.draw(&vec![Some(3), Some(10), Some(0)], 0.0, random);
    assert!(best[0] != Some(3) && best[1] >= Some(80) && best[2].is_none(), "{best:?}");
    assert_eq!(effects.draw(&vec![None, Some(93), None], 0.0, random)[1], Some(93));
}

/// A table in which the second dimension never changes the work, whatever it does to the cost.
struct Counted<F>(Table<F>);

impl<F: Fn(&Point, usize) -> f64> Arena for Counted<F> {
    type Candidate = Point;
    type Error = Infallible;

    fn run(&mut self, starts: &[Start<Point>]) -> Result<(), Infallible> {
        self.0.run(starts)
    }

    fn cost(&self, candidate: &Point, task: usize) -> Cost {
        self.0.cost(candidate, task)
    }

    fn is_same_work(&self, [one, other]: [&Point; 2], _: usize) -> Option<bool> {
        Some(one[0] == other[0])
    }
}

#[test]
fn a_change_that_leaves_the_work_as_it_is_is_undone_unless_it_gains_more_than_noise() {
    for (factor, kept) in [(0.7, None), (0.4, Some(0))] {
        let truth = |point: &Point, _| point[0].map_or(1.0, |_| 0.9) * point[1].map_or(1.0, |_| factor);
        let mut arena = Counted(table(truth));
        let mut search = Search::new(vec![Dimension { size: 1, is_ordered: false }; 2], (0..20).collect(), 0);
        while search.step(&mut arena) == Ok(true) {}
        assert_eq!(search.champion(), &[Some(0), Some(0)]);
        let Ok(()) = search.simplify(&mut arena);
        assert_eq!(search.champion(), &[Some(0), kept]);
    }
}
