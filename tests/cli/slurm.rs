//! Campaigns against scripts that stand in for Slurm's commands. `corpus` has one against the real ones.

use crate::sandbox::{Sandbox, assert_has, signal, wait_until};

/// Notes its arguments. Each task becomes a line of the file `queue`, which `drain` runs.
const SBATCH: &str = r#"echo "$*" >> submitted
while [ "${1%task.sh}" = "$1" ]; do case $1 in --array=0-*) last=${1#--array=0-};; esac; shift; done
for index in $(seq 0 "$last"); do echo "SLURM_ARRAY_TASK_ID=$index sh $*" >> queue; done"#;

const SOLVE: &str = "smtquery solve --slurm --solvers Bounded --pack 2";

/// Has seven instances, and arrays of at most three tasks.
fn cluster() -> Sandbox {
    let sandbox =
        Sandbox::with_terms(&(0..7).map(|number| format!("(= x \"{number}\")")).collect::<Vec<_>>());
    sandbox.program("sbatch", SBATCH);
    sandbox.program("squeue", "cat queue 2>/dev/null; true");
    sandbox.program("scancel", "echo \"$*\" > cancelled; rm queue");
    sandbox.program("scontrol", "echo 'MaxArraySize            = 3'");
    sandbox.program("sinfo", "echo 64000");
    sandbox.program("drain", "sh queue; rm queue");
    sandbox
}

const SOLVED: &str = "SELECT count(*), count(DISTINCT formula) FROM runs WHERE model_check = 'valid'";

#[test]
fn a_detached_campaign_is_packed_submitted_once_and_collected_later() {
    let sandbox = cluster();
    sandbox
        .shell(&format!("{SOLVE} --detach --partition short --account ours -- --qos=low; {SOLVE} --detach"))
        .ok();
    let submitted = sandbox.read("submitted");
    assert_eq!(submitted.matches("--partition=short --account=ours --qos=low").count(), 2);
    assert!(submitted.contains("--array=0-2 ") && submitted.contains("--array=0-0 "), "{submitted}");
    assert_eq!(sandbox.read("queue").lines().count(), 4);
    assert_has(&sandbox.shell("cat .smtquery/slurm/*/task.sh").ok(), "--mem=4608M");
    // Slurm may start a task twice.
    sandbox.shell("sh queue; drain; smtquery solve --collect").ok();
    assert_eq!(sandbox.sql(SOLVED), "7,7");
    assert_eq!(sandbox.shell("ls .smtquery/slurm").ok(), "");
}

#[test]
fn what_a_failed_task_left_is_submitted_again() {
    let sandbox = cluster();
    sandbox
        .shell(&format!("{SOLVE} --detach; sed -i 2d queue; drain; smtquery solve --collect --detach"))
        .ok();
    assert_eq!((sandbox.sql(SOLVED), sandbox.read("queue").lines().count()), ("5,5".into(), 1));
    assert_has(&sandbox.shell(&format!("drain; {SOLVE}")).ok(), "Bounded");
    assert_eq!(sandbox.sql(SOLVED), "7,7");
}

#[test]
fn an_interrupt_cancels_the_jobs_and_keeps_what_was_done() {
    let sandbox = cluster();
    let mut child = sandbox.spawn(&SOLVE.split(' ').collect::<Vec<_>>()[1..]);
    wait_until("all tasks are queued", || sandbox.shell("wc -l < queue").out == "4\n");
    sandbox.shell("head -1 queue | sh").ok();
    signal(&child, libc::SIGINT);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_has(&sandbox.read("cancelled"), "--name smtquery-");
    assert_eq!(sandbox.sql(SOLVED), "2,2");
}

#[test]
fn a_refusal_and_tasks_that_never_work_end_the_campaign() {
    let sandbox = cluster();
    sandbox.program("scancel", "");
    sandbox.program("sbatch", "echo 'invalid partition specified' >&2; exit 1");
    sandbox.shell(SOLVE).fails(2, "invalid partition");
    sandbox.program("sbatch", "");
    sandbox.shell(SOLVE).fails(2, "without a result");
    assert_eq!(sandbox.shell("ls .smtquery/slurm").ok(), "");
}

#[test]
fn tasks_run_all_queries_of_their_files() {
    let sandbox = cluster();
    let solve = "smtquery solve --slurm --solvers Z3 --detach";
    for mode in ["--incremental", "--each-query"] {
        sandbox.shell(&format!("{solve} {mode}; drain; smtquery solve --collect --detach")).ok();
    }
    let answers = "SELECT mode, count(*) FROM query_results WHERE correct GROUP BY 1 ORDER BY 1";
    assert_eq!(sandbox.sql(answers), "incremental,7\nseparate,7");
}

#[test]
fn a_limit_on_submitted_jobs_only_delays_the_rest() {
    let sandbox = cluster();
    let refusal = "{ echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1; }";
    sandbox.program(
        "sbatch",
        &format!("case \"$*\" in *--array=0-0*) [ ! -e queue ];; *) false;; esac || {refusal}\n{SBATCH}"),
    );
    assert_has(&sandbox.shell(&format!("{SOLVE} --detach 2>&1")).ok(), "The other 5 runs will follow");
    sandbox.shell("for round in 1 2 3 4; do drain; smtquery solve --collect --detach; done").ok();
    assert_eq!(sandbox.sql(SOLVED), "7,7");
}

#[test]
fn the_cluster_that_sbatch_gets_is_also_asked_for_its_queue_and_to_cancel() {
    let sandbox = cluster();
    sandbox
        .program("squeue", "echo 'CLUSTER: far'; [ \"$1\" = --clusters=far ] && cat queue 2>/dev/null; true");
    let mut child =
        sandbox.spawn(&["solve", "--slurm", "--solvers", "Bounded", "--pack", "2", "--", "-M", "far"]);
    wait_until("all tasks are queued", || sandbox.shell("wc -l < queue").out == "4\n");
    signal(&child, libc::SIGINT);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_has(&sandbox.read("cancelled"), "--clusters=far --name smtquery-");
}

#[test]
fn no_refusal_cancels_what_is_queued() {
    for refusal in ["MaxJobCount limit reached", "Resource temporarily unavailable", "Socket timed out"] {
        let sandbox = cluster();
        sandbox.program(
            "sbatch",
            &format!("[ -e queue ] && echo 'sbatch: error: {refusal}' >&2 && exit 1\n{SBATCH}"),
        );
        assert_has(&sandbox.shell(&format!("{SOLVE} --detach 2>&1")).ok(), "The other 1 run will follow");
        sandbox.shell("for round in 1 2; do drain; smtquery solve --collect --detach; done").ok();
        assert_eq!(sandbox.sql(SOLVED), "7,7");
        assert!(!sandbox.path("cancelled").exists());
    }
}

#[test]
fn a_task_asks_for_no_more_memory_than_its_partition_has() {
    let sandbox = cluster();
    sandbox.program("sinfo", "echo '2000 small'; [ \"$1\" = --partition=small ] || echo '64000 batch*'");
    sandbox.shell(&format!("{SOLVE} --detach --partition small")).ok();
    assert!(!sandbox.shell("cat .smtquery/slurm/*/task.sh").ok().contains("--mem"));
}

#[test]
fn a_task_fits_the_time_of_its_partition_or_is_not_submitted() {
    let sandbox = cluster();
    sandbox.program("sinfo", "echo '64000 batch* 5:00'");
    sandbox
        .shell("smtquery solve --slurm --solvers Bounded --timeout 400 --detach")
        .fails(2, "after 5 minutes");
    sandbox.shell("smtquery solve --slurm --solvers Bounded --timeout 100 --detach").ok();
    assert_has(&sandbox.shell("cat .smtquery/slurm/*/task.sh").ok(), "--time=5\n");
}

#[test]
fn jobs_that_can_never_start_are_cancelled() {
    let sandbox = cluster();
    sandbox.program("squeue", "[ -e queue ] && echo '7 PartitionTimeLimit'; true");
    sandbox.shell(SOLVE).fails(2, "never start");
    assert!(sandbox.path("cancelled").exists());
}

#[test]
fn trials_stop_early_on_a_cluster() {
    let sandbox = cluster();
    sandbox.fakes(&[("flaky", "if [ -e turn ]; then rm turn; echo sat; else touch turn; echo unknown; fi")]);
    let solve = "smtquery solve --solvers flaky --from s:t:0.smt2";
    sandbox.shell(&format!("{solve}; rm turn; {solve} --trials 60 --slurm --detach; drain")).ok();
    assert_has(&sandbox.run(&["solve", "--collect"]).err, "Stopping early saved 53 trials");
    assert_eq!(sandbox.sql("SELECT count(*) FROM trials"), "7");
}
