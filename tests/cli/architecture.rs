//! The rules of `docs/architecture.md` that no type enforces.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::sandbox::project;

/// The code in the file or folder `path`, without comments and tests.
fn code_in(path: &Path) -> String {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return entries.filter(|entry| !entry.ends_with("tests.rs")).map(|entry| code_in(&entry)).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

fn module_code(folder: &str, module: &str) -> String {
    code_in(project(&format!("{folder}/{module}")).as_ref())
        + &code_in(project(&format!("{folder}/{module}.rs")).as_ref())
}

/// For each module of the crate in `folder` its floor, and the other modules that it imports. In `lib.rs` blank lines
/// part the floors.
fn modules(folder: &str) -> BTreeMap<String, (usize, BTreeSet<String>)> {
    let lib = fs::read_to_string(project(&format!("{folder}/lib.rs"))).unwrap();
    let [declared, exported, used, word] = [
        r"(?m)^(?:pub )?mod (\w+);",
        r"(?m)^pub use (\w+)::([^;]+);",
        r"crate::(\{[^;]+;|\w+)",
        r"(?:^|[{,]\s*)(\w+)",
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let words = |text: &str| Vec::from_iter(word.captures_iter(text).map(|found| found[1].to_owned()));
    let mut floors = BTreeMap::new();
    for (floor, paragraph) in lib.split("\n\n").enumerate() {
        floors.extend(declared.captures_iter(paragraph).map(|found| (found[1].to_owned(), floor)));
    }
    floors.remove("tests");
    let mut homes: BTreeMap<String, String> =
        floors.keys().map(|module| (module.clone(), module.clone())).collect();
    for found in exported.captures_iter(&lib).filter(|found| floors.contains_key(&found[1])) {
        homes.extend(
            words(&found[2])
                .into_iter()
                .filter(|name| !floors.contains_key(name))
                .map(|name| (name, found[1].to_owned())),
        );
    }
    let imports = |module: &String| {
        let code = module_code(folder, module);
        let names = used.captures_iter(&code).flat_map(|found| words(&found[1]));
        names.filter_map(|name| homes.get(&name).cloned()).filter(|home| home != module).collect()
    };
    floors.iter().map(|(module, &floor)| (module.clone(), (floor, imports(module)))).collect()
}

#[test]
fn a_module_imports_only_from_its_floor_and_those_above_and_never_in_a_circle() {
    for folder in ["src", "crates/smtlib/src"] {
        let mut modules = modules(folder);
        assert!(modules.values().any(|(_, imports)| imports.len() > 3), "{folder}");
        let mut from_below = Vec::new();
        for (module, (floor, imports)) in &modules {
            from_below.extend(
                imports
                    .iter()
                    .filter(|other| modules[*other].0 > *floor)
                    .map(|other| format!("{module} imports {other}")),
            );
        }
        assert_eq!(from_below, [""; 0], "{folder}");
        while let Some(leaf) =
            modules.iter().find(|(_, (_, imports))| imports.is_empty()).map(|(module, _)| module.clone())
        {
            modules.remove(&leaf);
            modules.values_mut().for_each(|(_, imports)| _ = imports.remove(&leaf));
        }
        assert_eq!(modules, BTreeMap::new(), "some of these import each other");
    }
}

#[test]
fn only_the_root_crate_knows_arrow_and_only_the_runner_starts_processes() {
    for entry in fs::read_dir(project("crates")).unwrap() {
        let folder = entry.unwrap().path();
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        assert!(!["arrow", "datafusion", "parquet"].iter().any(|name| manifest.contains(name)), "{folder:?}");
        let starts_processes = code_in(&folder.join("src")).contains("process::Command")
            || code_in(&folder.join("src")).contains("Stdio");
        assert_eq!(starts_processes, folder.ends_with("runner") || folder.ends_with("oracle"), "{folder:?}");
    }
}

#[test]
fn only_the_command_line_prints() {
    for module in modules("src").keys().filter(|module| !["cli", "serve"].contains(&module.as_str())) {
        assert!(!module_code("src", module).contains("println!"), "{module}");
    }
}

#[test]
fn nothing_but_its_group_and_the_calls_of_the_door_knows_an_extractor_by_name() {
    let code = module_code("src/query", "extraction") + &module_code("src/query", "execution");
    let names = crate::sandbox::Sandbox::new().columns("smtquery list extractors", &["name"]);
    for name in names.lines().map(|line| line.split('(').next().unwrap()) {
        assert!(!code.contains(&format!("\"{name}\"")), "{name}");
    }
}
