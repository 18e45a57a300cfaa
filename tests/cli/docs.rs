//! The manual is run. In a `console` block, a line that starts with `$ ` is a command, and the lines up to the
//! next are what it prints; `...` stands for any further lines, and a command without lines may print anything.
//! The commands of a page share one folder, which starts with the project's `data` and `examples`.

use std::fs;

use crate::sandbox::{Sandbox, project};

/// The language and the text of each fenced block.
pub fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(project(page)).unwrap();
    let block = |block: &str| block.split_once('\n').map(|(language, text)| (language.into(), text.into()));
    text.split("```").skip(1).step_by(2).filter_map(block).collect()
}

/// Each command of a `console` block with its expected output.
pub fn commands(block: &str) -> Vec<(String, String)> {
    let command = |text: &str| {
        let length = text.lines().skip(1).take_while(|line| line.starts_with("    ")).count() + 1;
        let lines: Vec<&str> = text.lines().collect();
        (lines[..length].join("\n"), lines[length..].iter().map(|line| format!("{line}\n")).collect())
    };
    format!("\n{block}").split("\n$ ").skip(1).map(command).collect()
}

fn follow(page: &str) {
    let sandbox = Sandbox::new();
    let mut count = 0;
    sandbox.shell(&format!("cp -r '{}' '{}' .", project("data"), project("examples"))).ok();
    sandbox.program("cargo", "while [ \"$1\" != -- ]; do shift; done; shift; exec smtquery \"$@\"");
    if page != "README.md" {
        sandbox.ok(&["ingest", "data"]);
    }
    for (language, text) in blocks(page) {
        match language.split_once(' ').unwrap_or((&language, "")) {
            ("python", _) => _ = crate::sandbox::Ran::of(sandbox.command("python3").args(["-c", &text])).ok(),
            (_, file) if file.contains('.') => sandbox.write(file, text),
            ("console", "") => {
                for (command, expected) in commands(&text) {
                    let printed = sandbox.shell(&command).ok();
                    match expected.strip_suffix("...\n").or(expected.is_empty().then_some("")) {
                        Some(start) => assert!(printed.starts_with(start), "{command} printed\n{printed}"),
                        None => assert_eq!(printed, expected, "{command}"),
                    }
                    count += 1;
                }
            }
            _ => {}
        }
    }
    assert!(count > 0, "{page} has no commands");
}

macro_rules! pages {
    ($($test:ident $page:literal),*) => {$(
        #[test]
        fn $test() {
            follow($page);
        }
    )*};
}

pages!(
    the_readme_works "README.md",
    the_first_steps_work "docs/first-steps.md",
    the_cookbook_works "docs/cookbook.md",
    the_page_on_qlang_works "docs/qlang.md",
    the_page_on_patterns_works "docs/patterns.md",
    the_page_on_tables_works "docs/tables.md",
    the_page_on_solvers_works "docs/solvers.md",
    the_page_on_results_works "docs/results.md",
    the_page_on_incremental_files_works "docs/incremental.md",
    the_page_on_verifiers_works "docs/verifiers.md",
    the_page_on_flakiness_works "docs/flakiness.md",
    the_page_on_comparing_works "docs/comparing.md",
    the_page_on_causes_works "docs/causes.md",
    the_page_on_mining_works "docs/mining.md",
    the_page_on_repairs_works "docs/repairs.md",
    the_page_on_tuning_works "docs/tuning.md",
    the_page_on_sharing_works "docs/sharing.md",
    the_page_on_proving_works "docs/proving.md",
    the_page_on_selectors_works "docs/selectors.md",
    the_page_on_extending_works "docs/extending.md"
);

fn markdown_table<'a>(header: &str, rows: impl Iterator<Item = Vec<&'a str>>) -> String {
    let row = |cells: Vec<&str>| {
        format!("| `{}` | {} |\n", cells[0], cells[1..].join(" | ").replace("`|`", "`\\|`"))
    };
    format!(
        "| {header} |\n|{}\n{}",
        "---|".repeat(header.split('|').count()),
        rows.map(row).collect::<String>()
    )
}

fn reference_pages() -> [(&'static str, String); 3] {
    let sandbox = Sandbox::new();
    let list = |topic| -> Vec<csv::StringRecord> {
        let text = sandbox.ok(&["list", topic, "--format", "csv"]);
        csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect()
    };
    let title = |title| {
        format!("# {title}\n\n<!-- Generated: `UPDATE_DOCS=1 tests/run reference` writes this page. -->\n")
    };

    let mut names = title("Predicates, functions and extractors");
    let topics = [
        ("predicates", "Predicates"),
        ("functions", "Functions of Apply"),
        ("extractors", "Extractors"),
        ("sql-functions", "SQL functions"),
    ];
    for (topic, heading) in topics {
        names += &format!(
            "\n## {heading}\n\n{}",
            markdown_table("name | meaning", list(topic).iter().map(|row| row.iter().collect()))
        );
    }

    let mut tables = title("Columns");
    let columns = list("columns");
    let of = |table: &str| -> Vec<Vec<&str>> {
        columns
            .iter()
            .filter(|column| &column[0] == table)
            .map(|column| column.iter().skip(1).collect())
            .collect()
    };
    for table in list("tables") {
        let included = match &table[0] {
            "instances" => "formulas",
            "formulas" => "features",
            _ => "",
        };
        let shared: Vec<_> = of(included).into_iter().skip(1).collect();
        let table_of_columns = markdown_table(
            "column | type | meaning",
            of(&table[0]).into_iter().filter(|column| !shared.contains(column)),
        );
        let more = if shared.is_empty() {
            String::new()
        } else {
            format!(" It also has the columns of [`{included}`](#{included}).")
        };
        tables += &format!("\n## {}\n\n{}{more}\n\n{table_of_columns}", &table[0], &table[1]);
    }

    let mut flags = title("Commands");
    let mut pending = vec![Vec::<String>::new()];
    while let Some(words) = pending.pop() {
        let help = sandbox.shell(&format!("COLUMNS=110 smtquery {} -h", words.join(" "))).ok();
        let is_of_commands = |section: &&str| match words.is_empty() {
            true => !["Example:", "Options:"].iter().any(|title| section.starts_with(title)),
            false => section.starts_with("Commands:"),
        };
        let listed = help.split("\n\n").filter(is_of_commands).flat_map(str::lines);
        let listed = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|word| !["", "help"].contains(word));
        pending.extend(
            listed.map(|word| [&words[..], &[word.into()]].concat()).collect::<Vec<_>>().into_iter().rev(),
        );
        let parts = help.split("\n\n").filter(|section| words.is_empty() || !section.starts_with("Store:"));
        flags += &format!(
            "\n## {}\n\n```text\n{}\n```\n",
            format!("smtquery {}", words.join(" ")).trim(),
            parts.collect::<Vec<_>>().join("\n\n").trim()
        );
    }
    [("names", names), ("columns", tables), ("commands", flags)]
}

#[test]
fn the_reference_pages_are_current() {
    for (name, text) in reference_pages() {
        let path = project(&format!("docs/reference/{name}.md"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == text,
            "{path} is stale; run `UPDATE_DOCS=1 tests/run reference`"
        );
    }
}
