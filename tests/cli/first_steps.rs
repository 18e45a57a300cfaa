//! What a newcomer does with one folder of files: paths, the summary, tables on a terminal, and the hints between them.

use unicode_width::UnicodeWidthStr;

use crate::sandbox::{Sandbox, assert_has, project, script, wait_until};

const NUMBERS: &str =
    "(set-logic QF_LIA)(set-info :status sat)(declare-const n Int)(assert (> n 1))(check-sat)";

fn nest() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("nest/top.smt2", script("(= x y)"));
    sandbox.write("nest/a/one.smt2", script("(= x \"1\")"));
    sandbox.write("nest/a/deep/two.smt2", NUMBERS);
    sandbox.write("nest/a-b/three.smt2", script("(= x \"3\")"));
    sandbox
}

/// A shell in tmux, 100 columns wide.
struct Terminal<'a>(&'a Sandbox);

impl Terminal<'_> {
    fn start(sandbox: &Sandbox) -> Terminal<'_> {
        sandbox
            .shell("tmux -u -S tmux -f /dev/null new-session -d -x 100 -y 500 \"env PS1='$ ' bash --norc\"")
            .ok();
        Terminal(sandbox)
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        crate::sandbox::Ran::of(self.0.command("tmux").args(["-u", "-S", "tmux"]).args(arguments)).ok()
    }

    /// What `command` shows. A line that the terminal had to break is joined again.
    fn run(&self, command: &str) -> String {
        self.tmux(&["send-keys", "-l", &format!("clear; {command}; echo ended $?\n")]);
        let screen = || self.tmux(&["capture-pane", "-p", "-J"]);
        let has_ended = |line: &str| line.starts_with("ended ") && !line.contains('$');
        wait_until(command, || screen().lines().any(has_ended));
        let shown = screen();
        assert_has(&shown, "ended 0");
        self.tmux(&["send-keys", "-l", "clear\n"]);
        wait_until("the screen is clear", || !screen().contains("ended"));
        shown
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[track_caller]
fn assert_fits(screen: &str) {
    assert!(screen.lines().all(|line| line.trim_end().width() <= 100), "{screen}");
}

#[test]
fn five_commands_lead_from_a_folder_to_a_plot() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -r '{}' mybench", project("data/programs"))).ok();
    let terminal = Terminal::start(&sandbox);
    let mut command = "smtquery ingest mybench".to_owned();
    for shown in ["10 added", "patterns", ".smt2:", "virtual best", "cactus.svg"] {
        let screen = terminal.run(&command);
        assert_has(&screen, shown);
        command =
            screen.lines().find_map(|line| Some(line[line.find("smtquery ")?..].into())).unwrap_or_default();
    }
    assert_has(&sandbox.read("output/cactus.svg"), "CVC5");
}

#[test]
fn a_table_fits_the_terminal_and_says_what_it_leaves_out() {
    let sandbox = Sandbox::with_sat_files(130);
    let terminal = Terminal::start(&sandbox);
    let screen = terminal.run("smtquery sql 'SELECT * FROM instances ORDER BY name'");
    assert_fits(&screen);
    ["s:t:0.smt2", "s:t:99.smt2", "Left out: 90 of 130 rows;", " columns"]
        .iter()
        .for_each(|part| assert_has(&screen, part));
    assert!(screen.trim().lines().count() < 50, "{screen}");
    assert_eq!(sandbox.ok(&["sql", "SELECT * FROM instances"]).lines().count(), 132);

    let list = terminal.run("smtquery list");
    assert_fits(&list);
    assert!(!list.contains("Left out"), "{list}");
    let small = "SELECT name, bytes FROM instances ORDER BY name LIMIT 3";
    let screen = terminal.run(&format!("smtquery sql '{small}'"));
    assert!(screen.lines().map(str::trim_end).take(5).eq(sandbox.ok(&["sql", small]).lines()), "{screen}");
    assert_fits(&terminal.run("smtquery --help"));
}

#[test]
fn a_path_stands_for_the_instances_that_came_from_it() {
    let sandbox = nest();
    sandbox.ok(&["ingest", "nest"]);
    sandbox.shell("ln -s nest/a link; mkdir elsewhere").ok();
    let absolute = sandbox.path("nest/top.smt2").display().to_string();
    sandbox.write("paths.txt", "nest/a/one.smt2\nnest/top.smt2\n");
    for (place, files) in [
        ("nest", "three two one top"),
        (".", "three two one top"),
        ("'nest'", "top"),
        ("nest/a", "two one"),
        ("./nest/a/", "two one"),
        ("link/deep", "two"),
        ("elsewhere/../nest/a-b", "three"),
        (&absolute, "top"),
        ("nest Except nest/a", "three top"),
        ("a/deep/two.smt2", "two"),
        ("@paths.txt", "one top"),
    ] {
        let ran = sandbox.run(&["qlang", &format!("Select File From {place}")]);
        assert!(!ran.err.contains("warning"), "{place}: {}", ran.err);
        let mut found = Vec::from_iter(ran.ok().lines().map(|file| file.replace(".smt2", "")));
        let mut expected = Vec::from_iter(files.split(' '));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{place}");
    }
    sandbox.run(&["qlang", "Select Name From elsewhere"]).fails(2, "no file from `elsewhere`");
    sandbox.run(&["qlang", "Select Name From no/where"]).fails(2, "no file, folder or set");
    assert_eq!(
        sandbox.columns("smtquery qlang 'Select * From nest/a/deep'", &["name", "logic"]),
        "a:deep:two.smt2,QF_LIA"
    );

    sandbox.write("nest/a/one.smt2", script("(= x \"2\")"));
    sandbox.write("nest/a/new.smt2", NUMBERS);
    assert_has(&sandbox.run(&["qlang", "Select Name From nest/a"]).err, "behind on 2 files");
}

#[test]
fn solvers_take_paths_and_z3_runs_once_without_strings() {
    let sandbox = nest();
    let alone = sandbox.run(&["smtsolver", "z3", "nest/a/deep/two.smt2"]);
    assert_has(&alone.err, "not kept");
    assert!(alone.ok().starts_with("sat") && !sandbox.path(".smtquery").exists());

    assert_eq!(sandbox.columns("smtquery solve nest/a/deep", &["solver"]), "CVC5\nZ3Seq\nvirtual best");
    assert_has(&sandbox.run(&["smtsolver", "z3", "nest/a/deep/two.smt2"]).err, "added to the store");
    sandbox.write("nest/a/deep/two.smt2", "(assert false)(check-sat)");
    assert_eq!(sandbox.ok(&["smtsolver", "z3", "nest/a/deep/two.smt2"]), "unsat\n");
    assert_eq!(sandbox.sql("SELECT solver, result FROM runs ORDER BY 1"), "CVC5,sat\nZ3,sat\nZ3Seq,sat");
    assert_has(&sandbox.columns("smtquery solve nest/top.smt2", &["solver"]), "Z3Str3");
}

#[test]
fn a_summary_of_a_folder_needs_no_store_and_equals_that_of_its_store() {
    let sandbox = nest();
    sandbox.write("nest/a/copy.smt2", NUMBERS);
    sandbox.write("nest/a/renamed.smt2", NUMBERS.replace(" n ", " m "));
    sandbox.write("nest/broken.smt2", "(assert");
    let screen = sandbox.ok(&["summary", "nest", "nest/a"]);
    let parts = [
        "files       7 in ",
        "logics      QF_LIA (3), not stated (3)",
        "statuses    not stated (3), sat (3)",
        "operators   = (3), > (3)",
        "1 byte for byte, 2 up to names and order",
        "unreadable  1\n            nest/broken.smt2:1:",
        "smtquery ingest nest",
    ];
    parts.iter().for_each(|part| assert_has(&screen, part));
    assert!(!sandbox.path(".smtquery").exists());

    let of_folder = sandbox.ok(&["summary", "nest", "--format", "csv"]);
    assert_has(&sandbox.run(&["ingest", "nest"]).err, "smtquery summary");
    let of_store = sandbox.ok(&["summary", "--format", "csv"]);
    assert!(of_store.lines().filter(|line| !line.starts_with("set,")).eq(of_folder.lines()), "{of_store}");
}

#[test]
fn a_published_selection_holds_nothing_else_and_its_clone_repeats_the_runs() {
    let sandbox = nest();
    sandbox.write(
        "nest/secret/hidden.smt2",
        "(declare-const confidential Bool)(assert confidential)(check-sat)",
    );
    sandbox.write("r.csv", "instance,solver,result,seconds\nQF_BV/confidential/f.smt2,far,sat,1\n");
    let steps = "smtquery ingest nest
        smtquery import r.csv --timeout 9 --keep-unmatched
        smtquery solve --solver 'mine=z3 tactic.default_tactic=smt' --vary smt.relevancy=0,1 --timeout 7
        smtquery solve --from a --solvers CVC5 --timeout 3
        smtquery solve --from secret --solver rival=cvc5
        smtquery publish site --from a --where 'Not hasStrings'
        smtquery clone site copy";
    sandbox.shell(steps).ok();
    let ask = |sql: &str| sandbox.ok(&["--db", "copy", "sql", "--format", "csv", sql]);
    assert_eq!(ask("SELECT name FROM instances"), "name\na:deep:two.smt2\n");
    for table in ["sources", "formulas", "nodes", "variables", "runs", "outcomes", "stats"] {
        assert_eq!(ask(&format!("SELECT count(DISTINCT formula) AS n FROM {table}")), "n\n1\n", "{table}");
    }
    let manifest = sandbox.read("site/manifest.json");
    assert!(["secret", "rival", "far@"].iter().all(|word| !manifest.contains(word)), "{manifest}");

    sandbox.ok(&["--db", "copy", "solve", "--rerun"]);
    let settings = ask(
        "SELECT count(*) AS runs, time_limit FROM runs GROUP BY solver, arguments, time_limit ORDER BY 2",
    );
    assert_eq!(settings, "runs,time_limit\n2,3.0\n2,7.0\n2,7.0\n");
    sandbox.run(&["solve", "--solvers", "rival"]).fails(2, "--solver rival=COMMAND");
    sandbox.run(&["publish", "none", "--where", "False"]).fails(2, "no instance is selected");
}

#[test]
fn serve_makes_no_store_of_a_mistyped_name() {
    let sandbox = Sandbox::new();
    sandbox.run(&["serve", "--port", "0", "--db", "stoer"]).fails(1, "there is no store");
    sandbox.run(&["serve", "--port", "0", "--db", "bench.example/site"]).fails(1, "starts with http");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}
