//! The first page of `--help`: an example, and the commands by job.

use clap::Command;

const EXAMPLE: &str = "  smtquery summary mybench                  # what a folder of .smt2 files holds
  smtquery grep '(not (not ?x))' mybench    # where a kind of term occurs
  smtquery solve mybench --timeout 5        # how the installed solvers do on it";

const JOBS: [(&str, &[&str]); 6] = [
    ("Look at benchmarks", &["summary", "grep", "similar", "check"]),
    ("Ask the store", &["ingest", "qlang", "sql", "export", "list"]),
    ("Run and compare solvers", &["solve", "smtsolver", "import", "diff", "bisect", "forget"]),
    ("Find causes and cures", &["core", "profile", "shrink", "repair", "tune", "selector"]),
    ("Make benchmarks", &["record", "prove"]),
    ("Share", &["serve", "publish", "clone"]),
];

/// For the commands that no job names.
const UPKEEP: &str = "Upkeep";

fn lines_on(command: &Command, width: usize) -> String {
    let mut about = command.get_about().map(ToString::to_string).unwrap_or_default();
    if let aliases @ [_, ..] = &Vec::from_iter(command.get_visible_aliases())[..] {
        about += &format!(" [also: {}]", aliases.join(", "));
    }
    let name = format!("  {:13}", command.get_name());
    let indent = " ".repeat(name.len());
    textwrap::fill(&about, textwrap::Options::new(width).initial_indent(&name).subsequent_indent(&indent))
        + "\n"
}

/// `root` with its commands in groups, in lines of at most `width` characters.
pub(super) fn grouped(root: Command, width: usize) -> Command {
    let mut page = format!("{{about}}\n\nExample:\n{EXAMPLE}\n\n{{usage-heading}} {{usage}}\n");
    for (job, names) in JOBS {
        page += &format!("\n{job}:\n");
        page.extend(
            names.iter().filter_map(|name| root.find_subcommand(name)).map(|each| lines_on(each, width)),
        );
    }
    let has_job = |command: &Command| JOBS.iter().any(|(_, names)| names.contains(&command.get_name()));
    let others = root.get_subcommands().filter(|command| !has_job(command) && !command.is_hide_set());
    page += &format!("\n{UPKEEP}:\n");
    page.extend(others.map(|command| lines_on(command, width)));
    root.help_template(page + "\nOptions:\n{options}\n\n`smtquery COMMAND --help` explains one command.")
}
