//! Comparisons that tell a solver from the noise of its machine. The fakes take their times from `sleep`, far apart, or
//! report a count.

use crate::sandbox::{Sandbox, assert_has};

const HEATS: &str = "SELECT count(*) FROM (SELECT heat FROM runs GROUP BY 1 HAVING count(heat) = 2)";

/// Each solver reports as its `steps` the value of its expression, in which `n` is the number of the file.
fn with_counting_solvers(sandbox: &Sandbox, solvers: &[(&str, &str)]) {
    let mut configuration = String::from("solvers:\n");
    for (name, steps) in solvers {
        let body = format!("n=$(grep -o '\"[0-9]*\"' | tr -d '\"'); echo sat; echo steps $(({steps}))");
        sandbox.program(name, &format!("[ \"$1\" = --version ] && echo '{name} 1.0' && exit\n{body}"));
        configuration += &format!("  {name}: {{binary: bin/{name}, stats: {{steps: 'steps (\\d+)'}}}}\n");
    }
    sandbox.write("data/conf/conf.yml", configuration);
}

#[test]
fn solvers_take_turns_in_random_order() {
    let sandbox = Sandbox::with_sat_files(40);
    sandbox.fakes(&[("a", "echo sat"), ("b", "echo sat")]);
    sandbox.ok(&["solve", "--solvers", "a,b", "--jobs", "1"]);
    assert_eq!(sandbox.sql(HEATS), "40");
    let firsts = "SELECT first_value(solver ORDER BY started) AS solver FROM runs GROUP BY heat";
    assert_eq!(sandbox.sql(&format!("SELECT count(DISTINCT solver) FROM ({firsts})")), "2");
}

#[test]
fn times_from_another_hour_are_measured_again_or_else_show_nothing() {
    let sandbox = Sandbox::with_sat_files(2);
    sandbox.fakes(&[("old", "[ -e load ] && sleep 2; echo sat"), ("new", "echo sat")]);
    sandbox.shell("touch load; smtquery solve --solvers old; rm load; smtquery solve --solvers new").ok();
    assert_has(&sandbox.ok(&["diff", "old", "new", "--no-solve"]), "cannot tell noise from change");
    sandbox.shell("smtquery diff old new --no-solve --fail-on slowdown:5%").fails(3, "cannot be shown");
    for _ in 0..2 {
        assert_eq!(sandbox.columns("smtquery diff old new", &["faster", "paired"]), "0,true");
        assert_eq!(sandbox.sql(HEATS), "2");
    }
}

#[test]
fn under_a_limit_on_cpu_time_the_time_is_cpu_time() {
    let sandbox = Sandbox::with_sat_files(1);
    sandbox.fakes(&[("idle", "sleep 1; echo sat"), ("quick", "echo sat"), ("busy", "while :; do :; done")]);
    let limits = "--cpu-timeout 0.5 --timeout 20";
    assert_eq!(sandbox.columns(&format!("smtquery diff idle quick {limits}"), &["faster"]), "0");
    assert_eq!(
        sandbox.columns(&format!("smtquery diff idle quick {limits} --measure wall --factor 1"), &["faster"]),
        "1"
    );
    assert_has(&sandbox.shell(&format!("smtquery diff idle busy {limits}")).ok(), "to 1.0 s");
    assert_eq!(sandbox.sql("SELECT par2 = cpu_seconds FROM outcomes WHERE solver = 'idle'"), "true");
    assert_eq!(sandbox.sql("SELECT par2 FROM results WHERE solver = 'busy'"), "1.0");
}

#[test]
fn a_count_gives_its_ratio_without_any_repetition() {
    let sandbox = Sandbox::with_sat_files(6);
    with_counting_solvers(
        &sandbox,
        &[("old", "100 * (n + 1)"), ("new", "110 * (n + 1)"), ("odd", "100 * (n + 1) * (n + 1)")],
    );
    sandbox.ok(&["solve", "--solvers", "old"]);
    let diff = "smtquery diff old new --measure steps --precision 2%";
    assert_eq!(sandbox.columns(diff, &["ratio", "ratio_low", "ratio_high"]), "1.1,1.1,1.1");
    assert_has(&sandbox.shell(diff).ok(), "Compared with old, new solves the same, and it is slower.");
    sandbox.shell(&format!("{diff} --fail-on slowdown:5%")).fails(4, "a slowdown of more than 5%");
    sandbox.shell(&format!("{diff} --fail-on slowdown:15%")).ok();

    let odd = "smtquery diff old odd --measure steps --precision 2%";
    assert_has(&sandbox.shell(odd).ok(), "only more of them would narrow it");
    assert_eq!(
        sandbox.columns(&format!("{odd} --list"), &["old_value", "new_value"]).lines().next(),
        Some("300.0,900.0")
    );
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "18");
    sandbox.shell("smtquery diff old new --measure step").fails(2, "the nearest is `steps`");
    sandbox.shell("smtquery diff old new --fail-on slowdown:5").fails(2, "such as 5%");
}

#[test]
fn a_measure_that_varies_is_repeated_until_it_is_precise() {
    let sandbox = Sandbox::with_sat_files(8);
    let noise = "$(od -An -N1 -tu1 /dev/urandom)";
    with_counting_solvers(
        &sandbox,
        &[("old", &format!("1000 + {noise}")), ("new", &format!("1500 + {noise}"))],
    );
    let diff = "smtquery diff old new --measure steps --repeat 2 --precision 1%";
    let ends = sandbox.columns(diff, &["ratio", "ratio_high"]);
    let [ratio, high] = [0, 1].map(|position| ends.split(',').nth(position).unwrap().parse::<f64>().unwrap());
    assert!((1.35..1.55).contains(&ratio) && high / ratio < 1.012, "{ends}");
}

#[test]
fn a_ranking_says_which_differences_hold() {
    let sandbox = Sandbox::new();
    let mut table = String::from("instance,solver,result,seconds\n");
    for number in 0..40 {
        for (solver, solved) in [("best", 40), ("close", 38), ("weak", 20)] {
            let result = if number < solved { "sat,1" } else { "timeout,10" };
            table += &format!("QF_S/f/{number}.smt2,{solver},{result}\n");
        }
    }
    sandbox.write("r.csv", table);
    sandbox.ok(&["import", "r.csv", "--timeout", "10", "--keep-unmatched"]);
    let ranking = "smtquery qlang --no-solve 'Extract Ranking From *'";
    assert_eq!(
        sandbox.columns(ranking, &["solver", "rank", "par2", "beats"]),
        "best@r,1,40.0,weak@r\nclose@r,1,78.0,weak@r\nweak@r,3,420.0,"
    );
    let latex = sandbox.shell(&format!("{ranking} --format latex")).ok();
    assert_has(&latex, "% Of 3 differences between two solvers, 2 are more than chance");
    assert_has(&latex, "best@r & 1 & \\textbf{40}");
}

#[test]
fn a_slow_start_is_told_from_slow_work() {
    let sandbox = Sandbox::with_sat_files(2);
    sandbox.fakes(&[("wrapped", "sleep 1; echo sat"), ("working", "grep -q '(= x' && sleep 1; echo sat")]);
    let caption = sandbox.ok(&["diff", "working", "wrapped"]);
    assert_has(&caption, "Starting the process takes most of the time of wrapped");
    assert!(!caption.contains("time of working"), "{caption}");
}
