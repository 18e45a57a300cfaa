//! Every table, predicate and comparison says of random runs what the plain judge says.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use results::{
    Answer, Answers, Build, FormulaId, Input, Local, ModelValidity, Origin, QueryRun, Run, Setting,
};

use crate::plain_judge::{Attempt, Instance, SOLVERS, Said, Standing, is_decided};
use crate::sandbox::Sandbox;

const INSTANCES: usize = 100;
const ALL: &str = "a,a2,b,c";

fn stored(attempt: &Attempt, instance: &Instance, solver: usize) -> Run {
    let (name, family) = SOLVERS[solver];
    let check = |said: &Said| {
        said.model.map(|is_valid| if is_valid { ModelValidity::Valid } else { ModelValidity::Invalid })
    };
    let query = |(said, query): (&Said, i64)| QueryRun {
        query,
        result: Answer::named(said.answer).unwrap(),
        seconds: said.seconds,
        model_check: check(said),
        ..QueryRun::default()
    };
    let setting = Setting { build: Build(family.repeat(8)), ..Setting::default() };
    let local = Local { query_count: instance.statuses.len(), ..Local::of(setting, Input::Original) };
    let mut run = Run {
        solver: name.into(),
        origin: Origin::Local(local.into()),
        result: Answer::named(attempt.result()).unwrap(),
        seconds: Some(attempt.seconds()),
        time_limit: Some(attempt.limit),
        ..Run::default()
    };
    run.evidence.models.check = attempt.answers.iter().filter_map(check).max();
    if instance.statuses.len() > 1 {
        run.answers = Answers::ByQuery(attempt.answers.iter().zip(1..).map(query).collect());
    }
    run
}

struct Store {
    sandbox: Sandbox,
    /// With their names, in the order of those.
    instances: Vec<(String, Instance)>,
}

impl Store {
    fn random(seed: u64) -> Store {
        let mut random = SmallRng::seed_from_u64(seed);
        let instances = Vec::from_iter((0..INSTANCES).map(|_| Instance::random(&mut random)));
        let text = |(number, instance): (usize, &Instance)| {
            let query = |status: &Option<&str>| {
                format!("(set-info :status {})(check-sat)", status.unwrap_or("unknown"))
            };
            format!("(assert (> {number} 0)){}", String::from_iter(instance.statuses.iter().map(query)))
        };
        let sandbox = Sandbox::with_scripts(&Vec::from_iter(instances.iter().enumerate().map(text)));
        let mut instances = Vec::from_iter((0..).map(|number| format!("s:t:{number}.smt2")).zip(instances));
        instances.sort_by(|a, b| a.0.cmp(&b.0));
        let mut journal = String::new();
        for (formula, (_, instance)) in
            sandbox.sql("SELECT formula FROM instances ORDER BY name").lines().zip(&instances)
        {
            for (solver, attempts) in instance.attempts.iter().enumerate() {
                for attempt in attempts {
                    let id = random.random::<u64>().to_string();
                    let run = Run {
                        id,
                        formula: FormulaId(formula.parse().unwrap()),
                        ..stored(attempt, instance, solver)
                    };
                    journal += &(serde_json::to_string(&run).unwrap() + "\n");
                }
            }
        }
        sandbox.write(".smtquery/journals/random.jsonl", journal);
        Store { sandbox, instances }
    }

    /// The lines that `line` gives for the instances.
    fn lines<L: IntoIterator<Item = String>>(&self, line: impl Fn(&str, &Instance) -> L) -> String {
        let lines = Vec::from_iter(self.instances.iter().flat_map(|(name, instance)| line(name, instance)));
        assert!(!lines.is_empty(), "the random store has no such case");
        lines.join("\n")
    }

    fn standings(&self, solver: usize, limit: f64) -> impl Iterator<Item = Standing> + Clone {
        self.instances.iter().filter_map(move |(_, instance)| instance.standing(solver, Some(limit)))
    }

    fn ask(&self, limit: f64, query: &str, columns: &[&str]) -> String {
        self.sandbox.columns(
            &format!("smtquery qlang --no-solve --timeout {limit} --solvers {ALL} '{query}'"),
            columns,
        )
    }

    fn check_verdicts(&self) {
        let weakest_first = ["single", "majority", "status", "model"];
        let expected = self.lines(|name, instance| {
            let verdicts: Option<Vec<_>> =
                (0..instance.statuses.len()).map(|query| instance.verdict(query)).collect();
            let verdict = verdicts.map_or(",".into(), |all| {
                let basis = weakest_first.iter().find(|&&basis| all.iter().any(|verdict| verdict.1 == basis));
                format!("{},{}", all[all.len() - 1].0, basis.unwrap())
            });
            let has_runs = instance.attempts.iter().any(|attempts| !attempts.is_empty());
            has_runs.then(|| format!("{name},{verdict},{}", instance.is_disputed()))
        });
        self.assert_same(
            &self.sandbox.sql("SELECT name, verdict, basis, disputed FROM verdicts ORDER BY name"),
            &expected,
        );
    }

    fn check_standings(&self, table: &str, limit: Option<f64>) {
        let expected = self.lines(|name, instance| {
            let line = |solver: usize| {
                let Standing { word, reason, par2, .. } = instance.standing(solver, limit)?;
                Some(format!("{name},{},{word},{reason},{par2:?}", SOLVERS[solver].0))
            };
            Vec::from_iter((0..SOLVERS.len()).filter_map(line))
        });
        self.assert_same(
            &self
                .sandbox
                .sql(&format!("SELECT name, solver, standing, reason, par2 FROM {table} ORDER BY 1, 2")),
            &expected,
        );
    }

    fn check_predicates(&self, limit: f64) {
        type Holds = fn(&[Option<Standing>]) -> Option<bool>;
        let predicates: [(&str, Holds); 7] = [
            ("isCorrect(a)", |all| Some(all[0].as_ref()?.is_solved())),
            ("Not isWrong(b)", |all| Some(all[2].as_ref()?.word != "wrong")),
            ("isTimeout(c)", |all| Some(all[3].as_ref()?.is_timeout)),
            ("isFaster(a, b)", |all| {
                let (a, b) = all[0].as_ref().zip(all[2].as_ref())?;
                Some(a.is_solved() && (!b.is_solved() || b.seconds > a.seconds))
            }),
            ("onlySolvedBy(a)", |all| {
                Some(all[0].as_ref()?.is_solved() && !all[1..].iter().flatten().any(Standing::is_solved))
            }),
            ("isUnsolved", |all| {
                Some(all.iter().any(Option::is_some) && !all.iter().flatten().any(Standing::is_solved))
            }),
            ("hasWrongAnswer", |all| Some(all.iter().flatten().any(|standing| standing.word == "wrong"))),
        ];
        for (predicate, holds) in predicates {
            let expected = self.lines(|name, instance| {
                let all =
                    Vec::from_iter((0..SOLVERS.len()).map(|solver| instance.standing(solver, Some(limit))));
                (holds(&all) == Some(true)).then(|| name.to_owned())
            });
            assert_eq!(
                self.ask(limit, &format!("Select Name From * Where {predicate}"), &["name"]),
                expected,
                "{predicate}"
            );
        }
    }

    fn check_tables(&self, limit: f64) {
        let of_all = |instance: &Instance| {
            (0..SOLVERS.len()).map(|solver| instance.standing(solver, Some(limit))).collect()
        };
        let shared: Vec<Vec<Standing>> =
            self.instances.iter().filter_map(|(_, instance)| of_all(instance)).collect();
        let table = self.ask(
            limit,
            "Extract ResultsTable From *",
            &["solver", "solved", "wrong", "disputed", "correct_queries", "par2"],
        );
        let scores = self.ask(limit, "Extract Scores From *", &["solver", "errors", "correct"]);
        self.sandbox.ok(&[
            "qlang",
            "--no-solve",
            "--timeout",
            &limit.to_string(),
            "--solvers",
            ALL,
            "Extract CactusPlot From *",
        ]);
        for (solver, (name, _)) in SOLVERS.into_iter().enumerate() {
            let standings = || shared.iter().map(|all| &all[solver]);
            let [solved, wrong, disputed] = ["correct", "wrong", "disputed"]
                .map(|word| standings().filter(|one| one.word == word).count());
            let queries: usize = standings().map(|one| one.count("correct")).sum();
            let par2 = (standings().map(|one| one.par2).sum::<f64>() * 1000.0).round() / 1000.0;
            assert_eq!(
                table.lines().nth(solver),
                Some(&*format!("{name},{solved},{wrong},{disputed},{queries},{par2:?}"))
            );
            let points = self.sandbox.read("output/cactus.csv");
            assert_eq!(points.lines().filter(|line| line.starts_with(&format!("{name},"))).count(), solved);

            let errors = self.standings(solver, limit).filter(|one| one.word == "wrong").count();
            let correct: usize = self.standings(solver, limit).map(|one| one.count("correct")).sum();
            assert!(
                scores.lines().any(|line| line == format!("{name},{errors},{correct}")),
                "{name} in {scores}"
            );
        }
        let runtimes = self.lines(|name, instance| {
            let par2 = instance.standing(2, Some(limit)).map(|standing| format!("{:?}", standing.par2));
            [format!("{name},{}", par2.unwrap_or_default())]
        });
        self.assert_same(&self.ask(limit, "Extract Runtimes From *", &["name", "b"]), &runtimes);
    }

    /// Flips and changes of time are left out, and so are solvers that say both.
    fn check_diff(&self, limit: f64) {
        let pair =
            |instance: &Instance| instance.standing(0, Some(limit)).zip(instance.standing(2, Some(limit)));
        let says_both = |name: &str| {
            let (_, instance) = self.instances.iter().find(|(other, _)| other == name).unwrap();
            pair(instance).is_some_and(|(old, new)| {
                old.queries.iter().chain(&new.queries).any(|(answer, _)| answer.is_empty())
            })
        };
        let expected = self.lines(|name, instance| {
            let Some((old, new)) = pair(instance).filter(|_| !says_both(name)) else { return Vec::new() };
            let change = |query: usize| {
                let [before, after] = [&old, &new]
                    .map(|side| side.queries.get(query).copied().unwrap_or(("timeout", "unsolved")));
                let change = match (before.1, after.1) {
                    (standing, "wrong") if standing != "wrong" => "wrong",
                    _ if is_decided(before.0) && is_decided(after.0) && before.0 != after.0 => return None,
                    ("correct", "correct") => return None,
                    ("correct", _) | ("disputed", "unsolved") => "lost",
                    (_, "correct") => "gained",
                    _ => return None,
                };
                let place = if instance.statuses.len() > 1 { (query + 1).to_string() } else { String::new() };
                Some(format!("{name},{place},{change}"))
            };
            (0..instance.statuses.len()).filter_map(change).collect()
        });
        let list = self.sandbox.columns(
            &format!("smtquery diff a b --list --no-solve --timeout {limit}"),
            &["instance", "query", "change"],
        );
        let is_checked = |line: &&str| {
            [",wrong", ",lost", ",gained"].iter().any(|change| line.ends_with(change))
                && !says_both(line.split(',').next().unwrap())
        };
        let mut changes = Vec::from_iter(list.lines().filter(is_checked));
        changes.sort();
        self.assert_same(&changes.join("\n"), &expected);
    }

    /// Shows the first line that differs, with the runs of its instance.
    #[track_caller]
    fn assert_same(&self, found: &str, expected: &str) {
        for (found, expected) in found.lines().zip(expected.lines()) {
            let instance = self.instances.iter().find(|(name, _)| found.min(expected).starts_with(name));
            assert_eq!(found, expected, "{instance:?}");
        }
        assert_eq!(found.lines().count(), expected.lines().count());
    }
}

#[test]
fn all_views_say_what_the_plain_judge_says() {
    for seed in 0..std::env::var("SEEDS").map_or(2, |count| count.parse().unwrap()) {
        let store = Store::random(seed);
        // Every other store is read with its runs still in a journal.
        if seed % 2 == 0 {
            store.sandbox.ok(&["compact"]);
        }
        store.check_verdicts();
        store.check_standings("results", None);
        store.check_standings("standings", None);
        for limit in [10.0, 3.0] {
            store.check_standings(&format!("standings('{ALL}', {limit})"), Some(limit));
            store.check_predicates(limit);
            store.check_tables(limit);
            store.check_diff(limit);
        }
    }
}
