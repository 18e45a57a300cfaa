//! Several commands on one store at the same time, and writers that fail.

use std::process::Child;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_has, script, signal, wait_until};

/// It says that it has started, and answers once there is a file `go`.
const WAITING: &str = "touch started; until [ -e go ]; do sleep 0.05; done";

fn add_file(sandbox: &Sandbox, number: usize) {
    sandbox.write(&format!("in/s/t/{number}.smt2"), script(&format!("(= x \"{number}\")")));
}

#[test]
fn a_campaign_keeps_its_snapshot_and_a_second_one_says_that_it_is_there() {
    let sandbox = Sandbox::new();
    // The sources are too large to be read ahead.
    for number in 0..12 {
        sandbox.write(
            &format!("in/s/t/{number}.smt2"),
            format!("; {}\n{}", "x".repeat(3 << 20), script(&format!("(= x \"{number}\")"))),
        );
        sandbox.ok(&["ingest", "in"]);
    }
    sandbox.fakes(&[("slow", &format!("{WAITING}; echo unknown")), ("quick", "echo unknown")]);
    let mut first = sandbox.spawn(&["solve", "--solvers", "slow", "--jobs", "1", "--timeout", "500"]);
    wait_until("it runs", || sandbox.path("started").exists());
    assert_has(&sandbox.run(&["solve", "--solvers", "quick"]).err, "another campaign is running");
    sandbox.shell("smtquery compact; smtquery compact; touch go").ok();
    assert!(first.wait().unwrap().success());
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs WHERE solver = 'slow' AND result = 'unknown'"), "12");
}

#[test]
fn others_write_while_a_function_runs_a_program() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.fakes(&[("slow", &format!("{WAITING}; echo unsat"))]);
    let query = "Select Name From s Apply Shrink(isUNSAT(slow))";
    let mut shrinking = sandbox.spawn(&["qlang", "--timeout", "500", query]);
    wait_until("it runs", || sandbox.path("started").exists());
    add_file(&sandbox, 1);
    sandbox.shell("timeout 100 smtquery ingest in; touch go").ok();
    assert!(shrinking.wait().unwrap().success());
}

#[test]
fn a_writer_waits_for_the_kind_of_lock_that_holds_across_nodes() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let hold = "import fcntl, subprocess\nlock = open('.smtquery/lock', 'a')\nfcntl.lockf(lock, fcntl.LOCK_EX)\n\
        other = subprocess.Popen(['smtquery', 'compact'], stderr=subprocess.PIPE, text=True)\n\
        print(other.stderr.readline())\nlock.close()\nexit(other.wait())";
    sandbox.write("hold.py", hold);
    assert_has(&sandbox.shell("python3 hold.py").ok(), "Waiting for another writer");
}

/// A limit on the size of files stands in for a disk that fills.
const ON_A_FULL_DISK: &str = "trap '' XFSZ; ulimit -f 2; exec smtquery";

#[test]
fn an_ingest_that_meets_a_full_disk_names_the_file_and_leaves_nothing() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let segments = || sandbox.shell("ls .smtquery/segments").ok();
    let before = segments();
    (1..50).for_each(|number| add_file(&sandbox, number));
    sandbox.shell(&format!("{ON_A_FULL_DISK} ingest in")).fails(1, ".parquet: File too large");
    assert_eq!(segments(), before);
}

/// Starts commands of all kinds at random, and kills some. Instances come in pairs, and so do imported runs.
fn stress(duration: Duration) {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= y x)"]);
    let mut random = StdRng::seed_from_u64(19);
    let solver = "echo $$ >> pids; sleep 0.05; echo unknown";
    sandbox.fakes(&[("one", solver), ("two", solver)]);
    sandbox.write("r.csv", "instance,solver,result,seconds\ns/t/0.smt2,a,sat,1\ns/t/1.smt2,a,sat,1\n");
    let writers = [
        "exec smtquery solve --solvers one --jobs 1",
        "exec smtquery solve --solvers two --jobs 1",
        "exec smtquery ingest in",
        "exec smtquery import r.csv --timeout 10",
        "exec smtquery forget --yes a@r",
        "exec smtquery compact",
        &format!("{ON_A_FULL_DISK} ingest in"),
    ];
    let mut running: Vec<Child> = Vec::new();
    let mut finished_runs: Vec<String> = Vec::new();
    let start = Instant::now();
    let mut round = 1;
    while start.elapsed() < duration || round < 12 {
        for number in [0, 1] {
            sandbox.write(&format!("pair/{number}.smt2"), script(&format!("(= x \"{round}-{number}\")")));
        }
        std::fs::rename(sandbox.path("pair"), sandbox.path(format!("in/s/{round}"))).unwrap();
        running.retain_mut(|child| child.try_wait().unwrap().is_none());
        if running.len() >= 3 || (!running.is_empty() && random.random_bool(0.3)) {
            let mut victim = running.swap_remove(random.random_range(0..running.len()));
            signal(&victim, [libc::SIGKILL, libc::SIGINT][random.random_range(0..2)]);
            victim.wait().unwrap();
        }
        let writer = format!("exec &>/dev/null; {}", writers[random.random_range(0..writers.len())]);
        running.push(sandbox.command("bash").args(["-c", &writer]).spawn().unwrap());

        let halves = "SELECT (SELECT count(*) FROM instances) % 2 AS files, count(*) % 2 FROM runs WHERE solver = 'a@r'";
        assert_eq!(sandbox.sql(halves), "0,0");
        let runs = sandbox.sql("SELECT run FROM runs WHERE solver <> 'a@r' ORDER BY run");
        let runs: Vec<String> = runs.lines().map(String::from).collect();
        assert!(
            finished_runs.iter().all(|run| runs.binary_search(run).is_ok()),
            "a run was lost in round {round}"
        );
        finished_runs = runs;
        round += 1;
    }
    for mut child in running {
        signal(&child, libc::SIGKILL);
        child.wait().unwrap();
    }
    sandbox.shell("smtquery verify; smtquery ingest in; smtquery solve --from s:t --solvers one").ok();
    assert_eq!(sandbox.sql("SELECT count(*) FROM instances"), (2 * round).to_string());
    let is_running = |pid: &str| {
        std::fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|folder| folder == sandbox.path(""))
    };
    wait_until("no solver is left", || !sandbox.read("pids").lines().any(is_running));
    println!("{round} rounds, {} runs", finished_runs.len());
}

#[test]
fn writers_that_are_killed_at_random_lose_no_run_and_disturb_no_reader() {
    // `STRESS_SECONDS=600` gives the long form.
    stress(Duration::from_secs(
        std::env::var("STRESS_SECONDS").map_or(5, |seconds| seconds.parse().unwrap()),
    ));
}
