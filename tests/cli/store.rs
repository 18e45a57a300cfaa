//! Damage, full disks, several processes and other releases.

use crate::sandbox::{Sandbox, assert_has, project, script, wait_until};

const NODES: &str = "SELECT count(*), sum(occurrences) FROM nodes";

#[test]
fn a_store_of_format_1_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-1.tar.zst"))).ok();
    let whole = || {
        assert_has(&sandbox.qlang("Extract Count From equations, validators Where hasRegex"), "8 of 21");
        assert_has(&sandbox.qlang("Select Content From equations:general:cube.smt2"), "Three copies of x");
        let runs = "SELECT solver, count(*) FROM runs WHERE NOT outdated GROUP BY 1 ORDER BY 1";
        assert_eq!(sandbox.sql(runs), "CVC5,34\nmine@paper,1");
        assert_eq!(
            sandbox.sql("SELECT verdict, basis FROM verdicts WHERE name LIKE '%clash%'"),
            "unsat,reference"
        );
        assert_eq!(sandbox.sql("SELECT function FROM derivations"), "Restrict2WEQ");
        for (solver, length) in [("short", 5), ("long", 110)] {
            sandbox.write("new.smt2", script(&format!("(= x \"{}\")", "a".repeat(length))));
            assert_eq!(
                sandbox.ok(&["selector", "predict", "model.json", "new.smt2"]),
                format!("new.smt2: {solver}@r\n")
            );
        }
    };
    whole();
    sandbox.write("in/s/a.smt2", script("(= x y)"));
    sandbox.shell("smtquery ingest in; smtquery compact; smtquery verify").ok();
    whole();
}

/// The first release ran z3 on each file. The names say what has become of the runs.
#[test]
fn runs_of_the_first_release_count_unless_their_file_now_means_something_else() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-1-theories.tar.zst"))).ok();
    let runs = "SELECT file, result, input, outdated, is_auto, model_checker FROM runs JOIN instances USING (formula) ORDER BY 1";
    let expected = "other-escape.smt2,unsat,printed,true,true,\nother-logic.smt2,sat,printed,false,true,evaluator\n\
other-pattern.smt2,unsat,printed,false,false,\nsame.smt2,sat,printed,false,true,evaluator\n\
was-error.smt2,error,printed,true,true,";

    assert_eq!(sandbox.sql(runs), expected);
    assert_has(
        &sandbox.run(&["qlang", "--no-solve", "Extract ResultsTable From *"]).err,
        "Left out 3 instances",
    );
    let printed = sandbox.run(&["qlang", "--no-solve", "--input", "printed", "Extract ResultsTable From *"]);
    assert_has(&printed.err, "Left out 2 instances");

    // The stand-in has the version of the one that made the runs.
    sandbox.ok(&["solve", "--solvers", "mine"]);
    let new_runs = "SELECT file FROM runs JOIN instances USING (formula) WHERE input <> 'printed' ORDER BY 1";
    assert_eq!(sandbox.sql(new_runs), "other-escape.smt2\nother-pattern.smt2\nwas-error.smt2");
    assert_eq!(sandbox.sql("SELECT count(*), max(repetitions) FROM results"), "5,1");
}

#[test]
fn a_store_of_format_2_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-2.tar.zst"))).ok();
    let whole = || {
        assert_has(&sandbox.qlang("Extract Count From equations, validators Where hasRegex"), "8 of 21");
        let runs = "SELECT solver, input, cpu_limit, count(*) FROM runs WHERE mode = 'plain' AND NOT outdated GROUP BY 1, 2, 3 ORDER BY 1, 2";
        assert_eq!(
            sandbox.sql(runs),
            "CVC5,printed,,34\nZ3,original,5.0,8\nZ3,printed,5.0,2\nmine@paper,,,1"
        );
        let queries = "SELECT mode, result FROM query_results WHERE correct ORDER BY mode, query";
        assert_eq!(
            sandbox.sql(queries),
            "incremental,unsat\nincremental,sat\nplain,unsat\nseparate,unsat\nseparate,sat"
        );
        assert_eq!(
            sandbox.sql("SELECT verdict, basis FROM verdicts WHERE name LIKE '%clash%'"),
            "unsat,reference"
        );
    };
    whole();
    sandbox.write("in/s/a.smt2", script("(= x y)"));
    sandbox.shell("smtquery ingest in; smtquery compact; smtquery verify").ok();
    whole();
}

#[test]
fn a_store_of_format_3_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-3.tar.zst"))).ok();
    let whole = || {
        assert_has(&sandbox.qlang("Extract Count From equations, validators Where hasRegex"), "8 of 21");
        let later = "SELECT name, result, wrong FROM results WHERE solver = 'new@later' ORDER BY name";
        assert_eq!(
            sandbox.sql(later),
            "equations:quadratic:clash.smt2,sat,true\nfar:away:x.smt2,unsat,false"
        );
        assert_eq!(sandbox.sql("SELECT name FROM instances WHERE NOT has_content"), "far:away:x.smt2");
        let children = "SELECT cardinality(children), array_max(children) FROM nodes JOIN instances USING (formula) WHERE benchmark = 'wide' AND op = 'and'";
        assert_eq!(sandbox.sql(children), "200,400");
        assert_has(&sandbox.read(".smtquery/manifest.json"), "variable_count");
    };
    whole();
    sandbox.write("in/s/a.smt2", script("(= x y)"));
    sandbox.shell("smtquery ingest in; smtquery compact; smtquery verify").ok();
    whole();
}

#[test]
fn a_store_of_format_4_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-4.tar.zst"))).ok();
    let whole = || {
        let answers = "SELECT query, result, standing FROM query_results WHERE solver = 'mine' ORDER BY 1";
        assert_eq!(sandbox.sql(answers), "1,sat,correct\n2,unsat,correct");
        assert_eq!(
            sandbox.sql("SELECT build FROM builds WHERE solver = 'mine' ORDER BY started"),
            "mine@one\nmine@two"
        );
        assert_eq!(sandbox.sql("SELECT DISTINCT basis FROM verdicts WHERE name LIKE '%proof%'"), "core");
        assert_eq!(
            sandbox.sql("SELECT line, assertion_name FROM cores WHERE query = 1 ORDER BY 1"),
            "2,\n3,goal"
        );
        assert_eq!(sandbox.sql("SELECT quantifier, instantiations FROM profiles"), "positive,1");
        assert_eq!(sandbox.sql("SELECT perturbation FROM trials ORDER BY trial"), "shuffle\nrename\nreseed");
        assert_eq!(sandbox.sql("SELECT value FROM stats WHERE statistic = 'quant-instantiations'"), "1.0");
        assert_eq!(
            sandbox.sql("SELECT name, standing FROM results WHERE solver = 'old@r'"),
            "s:t:proof.smt2,wrong"
        );
    };
    whole();
    sandbox.write("in/s/a.smt2", script("(= x y)"));
    sandbox.shell("smtquery ingest in; smtquery compact; smtquery verify").ok();
    whole();
}

#[test]
fn a_store_of_format_5_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-5.tar.zst"))).ok();
    let whole = || {
        let builds = "SELECT build FROM builds WHERE solver = 'mine' ORDER BY started";
        assert_eq!(sandbox.sql(builds), "mine@one\nmine@two");
        assert_eq!(sandbox.sql("SELECT count(*) FILTER (WHERE reuse), count(heat) FROM runs"), "2,2");
        assert_has(
            &sandbox.ok(&["diff", "--no-solve", "mine@one", "mine@accepted"]),
            "From mine@one to mine@two",
        );
        let answers = "SELECT query, result, standing FROM query_results WHERE solver = 'mine' ORDER BY 1";
        assert_eq!(sandbox.sql(answers), "1,sat,correct\n2,unsat,correct");
        assert_eq!(sandbox.sql("SELECT line FROM cores ORDER BY 1"), "2\n3");
        assert_eq!(sandbox.sql("SELECT quantifier, instantiations FROM profiles"), "positive,1");
        assert_eq!(sandbox.sql("SELECT perturbation FROM trials ORDER BY trial"), "shuffle\nrename\nreseed");
        assert_eq!(sandbox.sql("SELECT standing FROM results WHERE solver = 'old@r'"), "wrong");
    };
    whole();
    sandbox.write("in/s/a.smt2", script("(= x y)"));
    sandbox.shell("smtquery ingest in; smtquery compact; smtquery verify").ok();
    whole();
}

#[test]
fn a_snapshot_of_format_4_has_what_its_store_has() {
    let sandbox = Sandbox::new();
    for fixture in ["store", "snapshot"] {
        sandbox
            .shell(&format!("tar -xf '{}'", project(&format!("tests/fixtures/{fixture}-format-4.tar.zst"))))
            .ok();
    }
    sandbox.ok(&["clone", "site", "copy"]);
    let all = "SELECT name, solver, standing, reason, par2 FROM results ORDER BY 1, 2; SELECT build FROM builds ORDER BY 1; \
        SELECT line FROM cores ORDER BY 1; SELECT count(*) FROM trials; SELECT query, standing FROM query_results ORDER BY 1, 2";
    let [store, site, copy] =
        [".smtquery", "site", "copy"].map(|store| sandbox.ok(&["--db", store, "sql", all]));
    assert_eq!([&site, &copy], [&store; 2]);
    assert_has(&store, "mine@two");
}

/// Each file but `sound` sets off a fault that the release of this store had.
#[test]
fn runs_that_a_fault_has_touched_are_kept_and_made_again() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-4-faults.tar.zst"))).ok();
    let outdated = "SELECT DISTINCT file, solver, mode FROM (SELECT * FROM runs UNION ALL SELECT * FROM side_runs) \
        JOIN instances USING (formula) WHERE outdated ORDER BY 1, 2";
    let touched = "colon.smt2,mine,plain\nnames.smt2,far@cores,plain\nnames.smt2,mine,core\nqids.smt2,mine,profile\n\
        request.smt2,mine,plain\nreturn.smt2,mine,plain\nsound.smt2,newer,plain\nwildcard.smt2,mine,trial";
    assert_eq!(sandbox.sql(outdated), touched);
    assert_eq!(sandbox.sql("SELECT model_check FROM results WHERE name = 's:t:root.smt2'"), "valid");

    assert_has(&sandbox.run(&["solve", "--solvers", "mine", "--timeout", "3"]).err, ": 3 runs");
    assert_eq!(sandbox.sql("SELECT DISTINCT standing FROM results"), "correct");
    let profile = "smtquery qlang --timeout 3 'Extract Profile(mine) From s:t:qids.smt2'";
    assert_eq!(sandbox.columns(profile, &["line"]), "3");
    assert_eq!(sandbox.sql(outdated), touched);
    sandbox.ok(&["import", "cores.csv", "--timeout", "5", "--replace"]);
    assert_eq!(sandbox.sql("SELECT reduction FROM outcomes WHERE solver = 'far@cores'"), "41");
}

/// A campaign of that release was killed after its runs on two scripts, and `compact` then stored those twice.
#[test]
fn runs_that_were_stored_twice_count_once() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/store-format-4-doubled.tar.zst"))).ok();
    assert_eq!(
        sandbox.sql("SELECT count(*), max(repetitions) FROM runs JOIN outcomes USING (formula)"),
        "2,1"
    );
    assert_eq!(sandbox.sql("SELECT query, result FROM query_results ORDER BY 1"), "1,sat\n2,unsat");
}

#[test]
fn the_runs_of_a_killed_campaign_are_stored_once_and_can_be_forgotten() {
    for (command, left) in [("compact", "1"), ("forget --solvers mine --yes", "0")] {
        let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")"]);
        sandbox.fakes(&[("mine", "[ -e once ] && touch twice && exec sleep 9; touch once; echo unknown")]);
        let mut campaign = sandbox.spawn(&["solve", "--solvers", "mine", "--jobs", "1"]);
        wait_until("the second run", || sandbox.path("twice").exists());
        campaign.kill().and_then(|()| campaign.wait()).unwrap();
        sandbox.shell(&format!("smtquery {command}")).ok();
        assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), left);
    }
}

#[test]
fn an_older_store_gains_its_facts_from_its_sources_and_keeps_its_results() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["solve", "--from", "equations", "--solvers", "Nielsen"]);
    let all = "SELECT * FROM instances ORDER BY name; SELECT * FROM results ORDER BY name";
    let before = sandbox.sql(all);
    sandbox.shell("sed -i 's/\"features\": [0-9]*/\"features\": 0/' .smtquery/manifest.json; rm .smtquery/segments/formulas-*").ok();
    assert_has(&sandbox.run(&["list", "sets"]).err, "older release");
    assert_eq!(sandbox.sql(all), before);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let sandbox = Sandbox::with_samples();
    sandbox
        .shell("sed -i 's/\"format\": [0-9]*/\"format\": 99/' .smtquery/manifest.json; cp -a .smtquery saved")
        .ok();
    for command in [&["ingest", &project("data")][..], &["compact"], &["verify"], &["sql", "SELECT 1"]] {
        sandbox.run(command).fails(1, "newer");
    }
    sandbox.shell("diff -r .smtquery saved").ok();
}

#[test]
fn a_damaged_segment_is_named_and_rebuilt() {
    for damage in ["rm $f", "truncate -s 100 $f", "printf XXXX | dd of=$f bs=1 seek=50 conv=notrunc"] {
        let sandbox = Sandbox::with_samples();
        let before = sandbox.sql(NODES);
        sandbox.shell(&format!("f=$(ls .smtquery/segments/nodes-*); {damage}")).ok();
        sandbox.run(&["sql", NODES]).fails(1, "segments/nodes-");
        assert_has(&sandbox.ok(&["verify"]), "1 damaged segment rebuilt");
        assert_eq!(sandbox.sql(NODES), before);
    }
}

#[test]
fn damaged_results_are_dropped_only_on_request() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.shell("smtquery solve --solvers Bounded; rm .smtquery/segments/runs-*").ok();
    sandbox.run(&["verify"]).fails(1, "--discard");
    sandbox.ok(&["verify", "--discard"]);
    assert_eq!(sandbox.sql("SELECT count(*) FROM results"), "0");
}

#[test]
fn a_write_that_finds_no_room_leaves_the_store_as_it_was() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox
        .shell(&format!("trap '' XFSZ; ulimit -f 4; smtquery ingest '{}'", project("data")))
        .fails(1, "too large");
    assert_eq!(sandbox.qlang("Select Name From *"), "s:t:0.smt2\n");
    assert_has(&sandbox.ok(&["ingest", &project("data")]), "33 added");
}

#[test]
fn a_read_only_store_answers_and_refuses_changes() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    // Root writes anywhere, unless it gives up that capability.
    let user = "if [ $(id -u) = 0 ]; then as='setpriv --bounding-set=-dac_override --inh-caps=-dac_override'; fi; ${as:-} smtquery";
    sandbox.shell("chmod -R a-w .smtquery").ok();
    assert_eq!(sandbox.shell(&format!("{user} qlang 'Select Name From *'")).ok(), "s:t:0.smt2\n");
    for command in ["ingest in", "solve --solvers Bounded", "compact"] {
        sandbox.shell(&format!("{user} {command}")).fails(1, "Permission denied");
    }
    sandbox.shell("chmod -R u+w .smtquery").ok();
}

#[test]
fn writers_take_turns_readers_go_on_and_segments_do_not_pile_up() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    for number in 0..40 {
        sandbox.write(&format!("more/{number}/set{number}/a.smt2"), script(&format!("(= x \"{number}\")")));
    }
    let reader = "for i in $(seq 30); do smtquery sql --format csv 'SELECT count(*) FROM instances LEFT JOIN sources USING (formula) WHERE content IS NULL'; done";
    let writers = "(ls -d more/* | xargs -P3 -n1 smtquery ingest; smtquery compact; smtquery compact) >&2";
    assert_eq!(sandbox.shell(&format!("{writers} & {reader} | sort -u; wait $!")).ok(), "0\ncount(*)\n");
    assert_eq!(sandbox.sql("SELECT count(*), count(DISTINCT formula) FROM instances"), "41,41");

    sandbox.shell("rm -r .smtquery; ls -d more/* | xargs -n1 smtquery ingest").ok();
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read(".smtquery/manifest.json")).unwrap();
    assert!(manifest["tables"]["nodes"].as_array().unwrap().len() < 16);
}

#[test]
fn compacting_keeps_every_row_of_large_files_and_does_not_grow_the_store() {
    let sandbox = Sandbox::new();
    let add = |name: &str, step: usize| {
        let declarations: String =
            (0..40_000).map(|at| format!("(declare-const {name}{at} Int)\n")).collect();
        let bounds: String =
            (0..40_000).map(|at| format!("(assert (< {name}{at} {name}{}))\n", at * step % 40_000)).collect();
        sandbox.write(&format!("in/s/t/{name}.smt2"), declarations + &bounds + "(check-sat)");
        sandbox.ok(&["ingest", "in"]);
    };
    [("a", 7), ("b", 11), ("c", 13)].into_iter().for_each(|(name, step)| add(name, step));
    let sums =
        "SELECT formula, count(*), sum(node * children[2]), max(value) FROM nodes GROUP BY 1 ORDER BY 1";
    let stored_bytes = || {
        let manifest: serde_json::Value =
            serde_json::from_str(&sandbox.read(".smtquery/manifest.json")).unwrap();
        manifest["tables"]["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|segment| segment["bytes"].as_u64().unwrap())
            .sum::<u64>()
    };
    let rows = sandbox.sql(sums);
    let bytes = stored_bytes();
    sandbox.shell("smtquery compact; smtquery verify").ok();
    assert_eq!(sandbox.sql(sums), rows);
    assert!(stored_bytes() <= bytes, "{} > {bytes}", stored_bytes());

    sandbox.shell("rm in/s/t/b.smt2; smtquery ingest in --prune; smtquery compact").ok();
    let rows: Vec<&str> = rows.lines().collect();
    assert_eq!(sandbox.sql(sums), [rows[0], rows[2]].join("\n"));
    assert_has(&sandbox.qlang("Select Content From s:t:c.smt2"), "(assert (< c39999 c39987))");
}
