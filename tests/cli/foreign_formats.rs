//! The traps in the result files of other tools, and in tables that people have edited.

use std::time::Duration;

use crate::sandbox::{Sandbox, assert_has, shared, signal};

const HEADER: &str = "instance,solver,result,seconds";

/// The rows of `sql` after `text` has been imported into an empty store.
fn imported(name: &str, text: &str, sql: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox.ok(&["import", name, "--keep-unmatched", "--timeout", "1200"]);
    sandbox.sql(sql)
}

#[test]
fn a_quote_that_is_never_closed_is_named_and_a_note_of_two_lines_is_not() {
    let sandbox = Sandbox::new();
    let rest = "f/b.smt2,a,sat,2,\nf/c.smt2,a,sat,3,";
    for closing in ["", "a 5\" disk", "\"quoted\""] {
        sandbox.write("r.csv", format!("{HEADER},notes\nf/a.smt2,a,sat,1,\"see\n{rest}{closing}\n"));
        sandbox.run(&["import", "r.csv", "--keep-unmatched"]).fails(1, "line 2: a quote is never closed");
    }
    sandbox.write("r.csv", format!("{HEADER},notes\nf/a.smt2,a,sat,1,\"see\nbelow\"\n{rest}\n"));
    let ran = sandbox.run(&["import", "r.csv", "--keep-unmatched"]);
    assert_has(&ran.err, "1 column not imported: `notes`");
    assert_has(&ran.ok(), "3 runs added");
}

#[test]
fn a_file_that_is_named_twice_is_imported_once() {
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", format!("{HEADER}\nf/a.smt2,a,sat,1\n"));
    sandbox.shell("ln -s r.csv link.csv; smtquery import r.csv ./r.csv link.csv --keep-unmatched").ok();
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "1");
}

#[test]
fn an_archive_that_is_cut_between_two_members_is_refused() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        sandbox.write(&format!("{name}.csv"), format!("{HEADER}\nf/{name}.smt2,a,sat,1\n"));
        sandbox.write(&format!("set/{name}.smt2"), "(check-sat)");
    }
    let cut = "tar --format=ustar -cf - $members > whole.tar; head -c 1024 whole.tar > cut.tar";
    sandbox
        .shell(&format!("members='a.csv b.csv'; {cut}; smtquery import cut.tar --keep-unmatched"))
        .fails(1, "cut");
    let ingested = sandbox.shell(&format!("members='set/a.smt2 set/b.smt2'; {cut}; smtquery ingest cut.tar"));
    assert_ne!(ingested.status, Some(0), "{}", ingested.out);
}

#[test]
fn a_wide_table_keeps_its_errors_and_loses_no_solver() {
    let wide =
        "name;s-runtime;s-1.0-result\nf/a.smt2;0.25;sat\nf/b.smt2;0.01;(error \\\"no such operator\\\")\n";
    assert_eq!(imported("r.csv", wide, "SELECT result FROM runs ORDER BY 1"), "error\nsat");
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", "name;s-runtime;s-result;t-result\nf/a.smt2;0.25;sat;unsat\n");
    sandbox.run(&["import", "r.csv", "--keep-unmatched"]).fails(1, "`t-result`");
}

#[test]
fn cpu_time_and_its_limit_are_never_taken_for_wall_time() {
    let times = "SELECT seconds, cpu_seconds FROM runs";
    assert_eq!(
        imported("r.csv", "Instance,Solver,Result,Seconds,Cpu Seconds\nf/a.smt2,s,sat,2,7\n", times),
        "2.0,7.0"
    );
    let log = "finished;s;QF_S/f/a.smt2;0;1.0-result: sat;;0.25\n";
    assert_eq!(imported("r.tasks", log, times), ",0.25");
    assert_eq!(imported("r.tasks", log, "SELECT par2 FROM results"), "0.25");
    let four_cores = r#"<?xml version="1.0"?><result tool="s" name="r" timelimit="4800s" cpuCores="4">
<run name="QF_BV/f/a.smt2"><column title="cputime" value="1199s"/><column title="status" value="TIMEOUT"/>
<column title="walltime" value="1201s"/></run></result>"#;
    assert_eq!(imported("r.xml", four_cores, "SELECT par2, cpu_limit FROM results"), "2400.0,4800.0");
}

#[test]
fn the_table_of_the_cloud_track_has_its_timeouts_in_the_column_of_times() {
    let cloud = "benchmark,solver,wallclock time,result\nx/QF_BV/1.smt2,a,TIMEOUT,\nx/QF_BV/1.smt2,b,CRASHED,\n\
                 x/QF_BV/1.smt2,c,10.5,UNSATISFIABLE\n";
    let rows = imported("r.csv", cloud, "SELECT solver, result, par2 FROM results ORDER BY 1");
    assert_eq!(rows, "a@r,timeout,2400.0\nb@r,error,2400.0\nc@r,unsat,10.5");
}

#[test]
fn many_files_are_one_commit() {
    let sandbox = Sandbox::new();
    for file in 0..200 {
        sandbox.write(
            &format!("many/{file}.csv"),
            format!("{HEADER}\nf/{file}.smt2,a,sat,1\nf/shared.smt2,a,sat,1\n"),
        );
    }
    sandbox.shell("smtquery import many/*.csv --keep-unmatched").ok();
    assert_eq!(sandbox.sql("SELECT count(*), count(DISTINCT formula) FROM runs"), "400,201");
    assert_eq!(sandbox.shell("ls .smtquery/segments/absent-* | wc -l").ok(), "1\n");
}

#[test]
fn an_import_that_is_asked_to_stop_stores_nothing() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.shell("mkfifo r.csv").ok();
    let mut child = sandbox.spawn(&["import", "r.csv"]);
    // Opening the pipe returns once the import has opened it too.
    let mut pipe = std::fs::File::options().write(true).open(sandbox.path("r.csv")).unwrap();
    signal(&child, libc::SIGTERM);
    std::thread::sleep(Duration::from_millis(100));
    _ = std::io::Write::write_all(&mut pipe, format!("{HEADER}\ns:t:0.smt2,a,sat,1\n").as_bytes());
    drop(pipe);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");
}

#[test]
fn a_file_past_the_limit_is_refused_without_being_read() {
    let ran = Sandbox::new()
        .shell("truncate -s 5G r.csv; ulimit -d 2000000; smtquery import r.csv --keep-unmatched");
    ran.fails(1, "4 GiB");
}

#[test]
#[ignore = "reads ../shared"]
fn every_small_result_file_imports_whole() {
    for entry in std::fs::read_dir(shared("cases/imports")).unwrap() {
        let path = entry.unwrap().path();
        let ran =
            Sandbox::new().run(&["import", path.to_str().unwrap(), "--keep-unmatched", "--timeout", "1200"]);
        assert!(!ran.err.contains("left out"), "{}", ran.err);
        assert_has(&ran.ok(), "added, 0 replaced");
    }
}

#[test]
fn a_core_track_of_starexec_has_the_size_and_the_errors_of_its_cores() {
    let header = "pair id,benchmark,solver,configuration,status,cpu time,wallclock time,result,expected,result-is-erroneous,reduction";
    let row = |solver, is_erroneous, reduction| {
        format!(
            "1,Cores/QF_UF/f/a.smt2,{solver},default,complete,1,1,unsat,unsat,{is_erroneous},{reduction}\n"
        )
    };
    let text = format!("{header}\n{}{}", row("good", 0, 41), row("bad", 1, 0));
    let sql = "SELECT solver, competition_track, reduction, standing FROM outcomes ORDER BY 1";
    assert_eq!(imported("r.csv", &text, sql), "bad@r,unsat core,0,wrong\ngood@r,unsat core,41,correct");
}

#[test]
fn a_word_for_the_time_of_an_answer_costs_only_its_row() {
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", "instance,solver,result,seconds\na.smt2,x,sat,lost\nb.smt2,x,sat,2\n");
    assert_has(&sandbox.run(&["import", "r.csv", "--keep-unmatched", "--timeout", "5"]).err, "line 2");
    assert_eq!(sandbox.sql("SELECT seconds FROM runs"), "2.0");
}

#[test]
fn the_table_of_benchpress_has_a_run_for_each_solver() {
    let text = "problem,a,b,a.time,b.time\nset/p.smt2,unsat,unknown,0.5,3.25\n";
    let sql = "SELECT solver, result, seconds FROM runs ORDER BY 1";
    assert_eq!(imported("r.csv", text, sql), "a@r,unsat,0.5\nb@r,unknown,3.25");
}

#[test]
fn a_logic_without_a_division_is_still_a_logic() {
    let text = "instance,solver,result,seconds\nAUFFPDTLIRA/f/a.smt2,x,unsat,1\n";
    assert_eq!(imported("r.csv", text, "SELECT logic, family FROM instances"), "AUFFPDTLIRA,f");
}
