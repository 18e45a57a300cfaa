//! Kills each writing command at system calls that strace counts. The store must then be in its old or its
//! new state, and the same command must finish the job.

use std::collections::BTreeSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, script};

const STATE: &str = "SELECT name, tree_nodes FROM instances ORDER BY 1; SELECT count(*), sum(occurrences) FROM nodes; \
                     SELECT name, solver, result, correct FROM results ORDER BY 1, 2; SELECT count(*) FROM runs";

/// A store with two segments of each table, and a file that has changed since.
fn prepared() -> Sandbox {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")"]);
    sandbox.write("r.csv", "instance,solver,result,seconds\ns:t:0.smt2,a,sat,1\ns:t:1.smt2,a,unsat,2\n");
    sandbox.write("in/s/t/1.smt2", script("(= x \"ab\" y)"));
    sandbox.shell("smtquery ingest in; smtquery import r.csv --origin early").ok();
    sandbox.write("in/s/t/0.smt2", script("(distinct x y \"c\")"));
    sandbox
}

/// Whether `state` lies between `old` and `new`: it has all rows of the one, no row beyond the other, and a run
/// for each of its results. The last line of a state is its number of runs.
fn lies_between(old: &str, state: &str, new: &str) -> bool {
    let split = |state: &str| {
        let (rows, runs) = state.rsplit_once('\n').unwrap();
        // A verdict may still change, so the column `correct` is left out.
        let rows =
            rows.lines().map(|row| row.trim_end_matches(",true").trim_end_matches(",false").to_owned());
        (rows.collect::<BTreeSet<_>>(), runs.parse::<usize>().unwrap())
    };
    let [(old, old_runs), (state, runs), (new, _)] = [old, state, new].map(split);
    old.is_subset(&state) && state.is_subset(&new) && runs == old_runs + state.len() - old.len()
}

#[test]
fn a_state_that_lost_or_invented_a_row_lies_not_between() {
    let old = "a,true\n1";
    let new = "a,true\nb,true\nc,true\n3";
    assert!(lies_between(old, "a,false\nb,true\n2", new));
    for state in ["b,true\n1", "a,true\nd,true\n2", "a,true\nb,true\n3"] {
        assert!(!lies_between(old, state, new), "{state}");
    }
}

/// `may_be_partial` is for a command that stores its work as it goes.
fn survives_kills(sandbox: &Sandbox, command: &str, may_be_partial: bool) {
    let restore = "rm -r .smtquery; cp -a saved .smtquery";
    sandbox.shell("cp -a .smtquery saved").ok();
    let old = sandbox.sql(STATE);
    sandbox.shell(&format!("{restore}; smtquery {command}")).ok();
    let new = sandbox.sql(STATE);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut kills = 0;
    for (calls, stride) in [("/^rename", 1), ("fsync", 3), ("write", 8)] {
        let mut nth = 1;
        loop {
            let strace = format!("strace -f -b execve -o /dev/null -e inject={calls}:signal=KILL:when={nth}");
            let ran = sandbox.shell(&format!("{restore}; {strace} smtquery {command}"));
            if ran.status == Some(0) {
                break;
            }
            assert!(matches!(ran.status, None | Some(137)), "{ran:?}");
            let state = sandbox.sql(STATE);
            assert!(
                state == old || state == new || (may_be_partial && lies_between(&old, &state, &new)),
                "killed at {calls} {nth}:\n{state}"
            );
            sandbox.shell(&format!("smtquery {command}; smtquery verify")).ok();
            assert_eq!(sandbox.sql(STATE), new, "killed at {calls} {nth}");
            nth += random.random_range(1..=stride);
            kills += 1;
        }
    }
    assert!(kills >= 4, "{command} was killed only {kills} times");
}

#[test]
fn ingest_survives() {
    survives_kills(&prepared(), "ingest in", false);
}

#[test]
fn import_survives() {
    survives_kills(&prepared(), "import r.csv", false);
}

#[test]
fn solve_survives() {
    survives_kills(&prepared(), "solve --solvers Bounded,Nielsen --jobs 1", true);
}

#[test]
fn compact_survives() {
    survives_kills(&prepared(), "compact", false);
}

#[test]
fn an_upgrade_survives() {
    let sandbox = prepared();
    sandbox.shell("sed -i 's/\"features\": [0-9]*/\"features\": 0/' .smtquery/manifest.json").ok();
    survives_kills(&sandbox, "list sets", false);
}
