//! The rules of `docs/architecture.md` that neither the compiler nor clippy enforces.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::sandbox::{Sandbox, project};

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

/// The code in the file or folder `path`, without comments and modules of tests. That is `depth` modules below the root
/// of its crate, and each path that climbs to the root starts with `crate`.
fn code_in(path: &Path, depth: usize) -> String {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let code = |entry: &Path| code_in(entry, depth + usize::from(!entry.ends_with("mod.rs")));
        return entries.filter(|entry| !entry.ends_with("tests.rs")).map(|entry| code(&entry)).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let code = pattern(r"(?ms)^#\[cfg\(test\)\]\nmod \w+ \{$.*?^\}$|^ *//[^\n]*").replace_all(&text, "");
    code.replace(&"super::".repeat(depth), "crate::")
}

/// For each module of the crate in `folder` its floor, and the other modules that it imports. In `lib.rs` blank lines
/// part the floors.
fn modules(folder: &Path) -> BTreeMap<String, (usize, BTreeSet<String>)> {
    let lib = fs::read_to_string(folder.join("lib.rs")).unwrap();
    let word = pattern(r"(?:^|[{,]\s*)(\w+)");
    let words = |text: &str| Vec::from_iter(word.captures_iter(text).map(|found| found[1].to_owned()));
    let mut floors = BTreeMap::new();
    for (floor, paragraph) in lib.split("\n\n").enumerate() {
        let declared = pattern(r"(?m)^(?:pub )?mod (\w+);");
        floors.extend(declared.captures_iter(paragraph).map(|found| (found[1].to_owned(), floor)));
    }
    floors.remove("tests");
    let mut homes = BTreeMap::from_iter(floors.keys().map(|module| (module.clone(), module.clone())));
    let exported = pattern(r"(?m)^(?:pub(?:\(crate\))? )?use (\w+)::([^;]+);");
    for found in exported.captures_iter(&lib).filter(|found| floors.contains_key(&found[1])) {
        let names = words(&found[2]).into_iter().filter(|name| !floors.contains_key(name));
        homes.extend(names.map(|name| (name, found[1].to_owned())));
    }
    let used = pattern(r"crate::(\{[^;]+;|\w+)");
    let imports = |module: &String| {
        let code = code_in(&folder.join(module), 1) + &code_in(&folder.join(format!("{module}.rs")), 1);
        assert!(!code.is_empty(), "{module} has no code");
        let names = used.captures_iter(&code).flat_map(|found| words(&found[1]));
        names.filter_map(|name| homes.get(&name).cloned()).filter(|home| home != module).collect()
    };
    floors.iter().map(|(module, &floor)| (module.clone(), (floor, imports(module)))).collect()
}

/// Each import from a later floor, and then each module that is in a circle or imports one.
fn violations(folder: &Path) -> Vec<String> {
    let mut modules = modules(folder);
    let mut violations = Vec::new();
    for (module, (floor, imports)) in &modules {
        let from_below = imports.iter().filter(|other| modules[*other].0 > *floor);
        violations.extend(from_below.map(|other| format!("{module} imports {other}")));
    }
    while let Some(leaf) =
        modules.iter().find(|(_, (_, imports))| imports.is_empty()).map(|(module, _)| module.clone())
    {
        modules.remove(&leaf);
        modules.values_mut().for_each(|(_, imports)| _ = imports.remove(&leaf));
    }
    violations.extend(modules.iter().map(|(module, (_, imports))| format!("{module} needs {imports:?}")));
    violations
}

#[test]
fn a_module_imports_only_from_its_floor_and_those_above_and_never_in_a_circle() {
    for folder in ["src", "crates/smtlib/src", "crates/runner/src"] {
        assert_eq!(violations(project(folder).as_ref()), [""; 0], "{folder}");
    }
}

#[test]
fn that_check_sees_an_import_behind_tests_through_super_and_through_an_export() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.rs", "mod first;\nmod second;\n\nmod later;\n\npub use later::Thing;\n");
    sandbox.write("first.rs", "#[cfg(test)]\nmod tests {\n    use crate::second::X;\n}\nuse crate::Thing;\n");
    sandbox.write("second/mod.rs", "mod inner;\n");
    sandbox.write("second/inner.rs", "use super::super::later::Thing;\n");
    sandbox.write("later.rs", "use crate::{Error, second};\n");
    let found = violations(&sandbox.path(""));
    assert_eq!(found[..2], ["first imports later", "second imports later"]);
    assert!(found.contains(&"later needs {\"second\"}".into()), "{found:?}");
}

#[test]
fn no_crate_but_the_root_depends_on_arrow() {
    let lock = fs::read_to_string(project("Cargo.lock")).unwrap();
    let ours = lock.split("[[package]]").filter(|package| package.contains("name = \"smtquery"));
    let knows_arrow = pattern(r#"(?m)^ "(arrow|datafusion|parquet)"#);
    let names = Vec::from_iter(
        ours.filter(|package| knows_arrow.is_match(package)).filter_map(|package| package.split('"').nth(1)),
    );
    assert!(names.contains(&"smtquery"));
    assert!(names.iter().all(|name| ["smtquery", "smtquery-python"].contains(name)), "{names:?}");
}
