//! `tune`, and `solve --vary` under a budget.

use crate::sandbox::{Sandbox, assert_has, signal, wait_until};

/// Its `steps` are least with `--a=2` and `--n=7`, and `--b` does nothing. With `--a=3` it lies, and with `--a=4` it hangs.
const FAKE: &str = r#"[ "$1" = --version ] && echo fake 1.0 && exit
script=$(cat); steps=100; answer=unsat
for flag; do case $flag in
    --a=2) steps=$((steps - 50)) ;;
    --a=3) steps=1; answer=sat ;;
    --a=4) case $script in *assert*) touch hangs; sleep 60 ;; esac ;;
    --n=7) steps=$((steps - 20)) ;;
esac; done
echo $answer; echo "steps $steps" >&2"#;

fn with_fake(files: usize) -> Sandbox {
    let script =
        |n| format!("(set-info :status unsat)(declare-const x Int)(assert (< {n} x {n}))(check-sat)");
    let sandbox = Sandbox::with_scripts(&Vec::from_iter((0..files).map(script)));
    sandbox.program("fake", FAKE);
    sandbox.write(
        "data/conf/conf.yml",
        "solvers:\n  fake:\n    binary: bin/fake\n    stats:\n      steps: 'steps (\\d+)'\n",
    );
    sandbox
}

#[test]
fn the_best_setting_comes_first_without_idle_options_and_a_wrong_one_is_out() {
    let sandbox = with_fake(12);
    let tune = "smtquery tune fake --measure steps --vary a=1,2,3 --vary b=1 --vary n=6..7";
    let table = sandbox.columns(tune, &["setting", "held_out_ratio", "remark"]);
    assert!(table.starts_with("'--a=2 --n=7,0.3,better\n(defaults),1.0,\n"), "{table}");
    assert_has(&table, "\n'--a=3,,out: a wrong answer on s:t:");
    assert_eq!(table.matches("out: ").count(), 1, "{table}");
    // Six of the twelve are held out, and only the winner and the defaults ran there.
    let on_all = "SELECT solver FROM runs GROUP BY 1 HAVING count(DISTINCT formula) > 6 ORDER BY 1";
    assert_eq!(sandbox.sql(on_all), "fake\nfake+a=2+n=7");

    let runs = sandbox.sql("SELECT count(*) FROM runs");
    assert_has(
        &sandbox.shell(tune).ok(),
        "`--a=2 --n=7` is better than the defaults: it has 0.3 times their steps",
    );
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), runs);
}

#[test]
fn options_that_do_nothing_are_no_better_and_slips_are_named() {
    let sandbox = with_fake(16);
    let said = sandbox.ok(&["tune", "fake", "--measure", "steps", "--vary", "b=1,2"]);
    assert!(said.starts_with("The settings that were tried are no better than the defaults."), "{said}");
    sandbox.run(&["tune", "fake", "--measure", "step", "--vary", "b=3"]).fails(2, "steps");
    sandbox.run(&["tune", "fake"]).fails(2, "--vary");
    sandbox.run(&["tune", "z3", "--vary", "smt.no_such=1,2"]).fails(2, "refuses");
    sandbox.run(&["tune", "z3", "--from", "s:t:0.smt2"]).fails(2, "1 distinct instance");
}

#[test]
fn a_setting_that_solves_a_few_instances_wins() {
    let sandbox = with_fake(60);
    let solver = r#"[ "$1" = --version ] && echo fake 1.0 && exit
case "$* $(cat)" in *--a=2*"5 x"*) echo unsat; echo steps 10 >&2 ;; *) echo unknown ;; esac"#;
    sandbox.program("fake", solver);
    let said = sandbox.ok(&["tune", "fake", "--measure", "steps", "--vary", "a=1,2", "--vary", "b=1,2"]);
    assert!(said.starts_with("`--a=2` "), "{said}");
}

#[test]
fn an_interrupted_search_ends_with_a_table() {
    let sandbox = with_fake(4);
    let child = sandbox
        .command("smtquery")
        .args(["tune", "fake", "--measure", "steps", "--vary", "a=4", "--timeout", "60"])
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the setting hangs", || sandbox.path("hangs").exists());
    signal(&child, libc::SIGINT);
    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), "(defaults)");
}

#[test]
fn whole_families_are_held_out_and_duplicates_count_once() {
    let sandbox = with_fake(1);
    for (family, number) in ["a", "b", "c"].into_iter().flat_map(|family| (0..10).map(move |n| (family, n))) {
        // The last two of each family differ only in a name.
        let bound = number.min(8) + 100 * u32::from(family.as_bytes()[0]);
        let text = format!("(declare-const x{number} Int)(assert (< {bound} x{number} 0))(check-sat)");
        sandbox.write(&format!("more/{family}/{number}.smt2"), text);
    }
    sandbox.ok(&["ingest", "more", "--set", "more"]);
    let said = sandbox.ok(&["tune", "fake", "--from", "more", "--measure", "steps", "--vary", "a=1,2"]);
    assert_has(&said, "on 9 held-out instances of other families");
    let of_loser =
        "SELECT count(DISTINCT family) FROM runs JOIN instances USING (formula) WHERE solver = 'fake+a=1'";
    assert_eq!(sandbox.sql(of_loser), "2");
}

#[test]
fn no_seed_holds_out_more_than_half() {
    let sandbox = with_fake(1);
    for number in 0..13 {
        let family = ["a", "a", "a", "a", "a", "a", "b", "b", "b", "c", "c", "c", "d"][number];
        let text = format!("(declare-const x Int)(assert (< {number} x 0))(check-sat)");
        sandbox.write(&format!("more/{family}/{number}.smt2"), text);
    }
    sandbox.ok(&["ingest", "more", "--set", "more"]);
    for seed in 0..6 {
        let tune = format!("smtquery tune fake --from more --measure steps --vary a=2 --seed {seed}");
        let said = sandbox.shell(&tune).ok();
        let count = said.split(" held-out").next().unwrap().rsplit(' ').next().unwrap();
        assert!((4..=6).contains(&count.parse::<usize>().unwrap()), "{said}");
    }
}

#[test]
fn z3_has_a_space_of_its_own_and_its_runs_are_cut_by_their_work() {
    let sandbox = Sandbox::with_samples();
    let said = sandbox.ok(&[
        "tune",
        "z3",
        "--from",
        "programs",
        "--measure",
        "rlimit-count",
        "--budget",
        "15s",
        "--timeout",
        "1",
    ]);
    assert_has(&said, "held_out_ratio");
    let cut = "SELECT bool_or(solver <> 'Z3'), bool_or(solver = 'Z3') FROM runs WHERE rlimit IS NOT NULL";
    assert_eq!(sandbox.sql(cut), "true,false");
}

#[test]
fn a_budget_gives_a_sorted_table_of_the_settings_that_it_reaches() {
    let sandbox = Sandbox::with_sat_files(8);
    sandbox.fakes(&[(
        "fake",
        r#"cat > /dev/null; case "$*" in *--a=1*) echo unknown ;; *) sleep 0.05; echo sat ;; esac"#,
    )]);
    let solve = "smtquery solve --solvers fake --vary a=1,2 --vary b=1..200 --budget 8s --no-models --jobs 2";
    let table = sandbox.columns(solve, &["solved"]);
    let solved = Vec::from_iter(table.lines().map(|count| count.parse::<usize>().unwrap()));
    let settings = &solved[..solved.len() - 1];
    assert!(
        (2..400).contains(&settings.len()) && settings.is_sorted_by(|a, b| a >= b) && solved[0] > 1,
        "{table}"
    );
}

#[test]
fn times_that_were_taken_more_than_the_budget_apart_give_no_training_ratio() {
    let sandbox = with_fake(4);
    let solver = r#"[ "$1" = --version ] && echo fake 1.0 && exit
cat > /dev/null; [ "$1" = --a=2 ] && echo unsat || echo unknown"#;
    sandbox.program("fake", solver);
    sandbox.shell("smtquery solve --solvers fake && sleep 5").ok();
    let ratios = |budget: &str| {
        let tune = format!("smtquery tune fake --vary a=2 --budget {budget}");
        let table = sandbox.columns(&tune, &["setting", "training_ratio"]);
        table.lines().filter(|line| line.contains("--a=2") && !line.ends_with(',')).count()
    };
    assert_eq!(ratios("10m"), 1);
    assert_eq!(ratios("4s"), 0);
}
