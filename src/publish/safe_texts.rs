//! What a snapshot keeps of a text that a user or a solver has chosen.
//!
//! No text is searched for what is private. It stays if it has a form that is known to be harmless, and is otherwise
//! left out or numbered. Different solvers and settings keep different names, so every count stays as it is.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use smtlib::script;

use crate::extract::declines;
use crate::store::StoredSolver;

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The programs whose names tell nothing, and which refuse a flag that they do not have.
pub(super) const KNOWN_PROGRAMS: [&str; 5] = ["z3", "cvc5", "cvc4", "yices", "bitwuzla"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The new text for each that must change.
#[derive(Default)]
pub(super) struct Renaming(HashMap<String, String>);

impl Renaming {
    /// Each of `texts` for which `safe` gives a function gets what that makes of the first number whose result is free.
    fn of<'a, F: Fn(usize) -> String>(
        texts: impl Iterator<Item = &'a str>,
        safe: impl Fn(&'a str) -> Option<F>,
    ) -> Renaming {
        let texts: BTreeSet<&str> = texts.collect();
        let mut taken: BTreeSet<String> = texts.iter().map(|text| text.to_lowercase()).collect();
        let renamed = |&text: &&'a str| {
            let free = (1..).map(safe(text)?).find(|new| taken.insert(new.to_lowercase()))?;
            Some((text.into(), free))
        };
        Renaming(texts.iter().filter_map(renamed).collect())
    }

    pub(super) fn apply(&self, text: &str) -> String {
        self.0.get(text).map_or(text, String::as_str).into()
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(SEPARATORS).find(|part| !part.is_empty()).unwrap_or_default()
}

fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.into() } else { format!("{name} ({number})") }
}

/// A `/` in the name of an imported solver may also stand before its track or its configuration.
fn is_named_by_path(stored: &StoredSolver) -> bool {
    let (name, origin) = stored.solver.rsplit_once('@').unwrap_or((&stored.solver, ""));
    let variant: Vec<String> = serde_json::from_str(stored.columns().arguments)
        .ok()
        .filter(|_| stored.is_imported())
        .unwrap_or_default();
    let safe_parts = variant.iter().rev().filter(|part| !part.contains(SEPARATORS));
    let name = safe_parts.fold(name, |name, part| name.strip_suffix(&format!("/{part}")).unwrap_or(name));
    name.contains(SEPARATORS) || origin.contains(SEPARATORS)
}

/// `name` without the arguments that `--vary` or a result file has made part of it, unless all of them are safe.
fn without_arguments<'a>(name: &'a str, program: Option<&str>) -> &'a str {
    let mut words = name.split(['+', ' ']);
    let first = words.next().unwrap_or_default();
    let is_safe = |word: &str| {
        !word.contains('=') || [word, &format!("--{word}")].iter().any(|word| is_safe_argument(word, program))
    };
    if words.all(is_safe) { name } else { first }
}

pub(super) fn solver_names(solvers: &[StoredSolver]) -> Renaming {
    Renaming::of(solvers.iter().map(|stored| stored.solver.as_str()), |solver| {
        let stored = solvers.iter().find(|stored| stored.solver == solver)?;
        let (name, origin) = match solver.rsplit_once('@').filter(|_| stored.is_imported()) {
            Some((name, origin)) => (name, format!("@{}", last_part(origin))),
            None => (solver, String::new()),
        };
        let short = without_arguments(name, stored.program.as_deref());
        let has_arguments = short != name;
        let safe = move |number| match has_arguments {
            true => format!("{}+setting {number}{origin}", last_part(short)),
            false => numbered(last_part(name), number) + &origin,
        };
        (has_arguments || is_named_by_path(stored)).then_some(safe)
    })
}

/// Whether `word` is an argument of the presets, or sets a number, a truth value or a mode of a known program.
fn is_safe_argument(word: &str, program: Option<&str>) -> bool {
    static OF_ANY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:-in|-st|-smt2|--lang|smt2|--strings-exp|\{file\}|<file>|smt\.string_solver=(?:seq|z3str3)",
            r"|(?:(?:smt|sat|nlsat|fp|opt|rewriter|tactic|model|parallel|solver)\.[a-z_.\d]+",
            r"|auto_config|model|proof|rlimit|timeout|--seed|--sat-random-seed|--[rt]limit(?:-per)?)",
            r"=(?:true|false|\d{1,10}(?:\.\d+)?))$",
        ))
    });
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:--[a-z][a-z-]*(?:=true|=false|=\d{1,10})?",
            r"|(?:--|(?:smt|sat|tactic)\.)(?:[a-z_.-]*[_.-])?",
            r"(?:bitblast|decision|ext|mode|phase|restart|sel|simplification|solver|strategy|tactic|when)=[a-z][a-z_-]{0,30})$",
        ))
    });
    OF_ANY.is_match(word)
        || (program.is_some_and(|name| KNOWN_PROGRAMS.contains(&name)) && FLAG.is_match(word))
}

/// Those of a solver that has been run, unless a snapshot must not have them.
pub(super) fn safe_arguments(stored: &StoredSolver) -> Option<Vec<String>> {
    let words: Vec<String> = serde_json::from_str(stored.columns().arguments).ok()?;
    words
        .iter()
        .all(|word| word != "<file>" && is_safe_argument(word, stored.program.as_deref()))
        .then_some(words)
}

/// One argument may be the value of another, so a list stays or goes as a whole. That of an imported solver has its
/// track and its configuration.
pub(super) fn argument_lists(solvers: &[StoredSolver]) -> Renaming {
    let is_safe = |stored: &StoredSolver| {
        let words: Vec<String> = serde_json::from_str(stored.columns().arguments).unwrap_or_default();
        words.iter().all(|word| match stored.is_imported() {
            true => !word.contains(SEPARATORS),
            false => is_safe_argument(word, stored.program.as_deref()),
        })
    };
    Renaming::of(solvers.iter().map(|stored| stored.columns().arguments), |arguments| {
        let is_private =
            solvers.iter().any(|stored| stored.columns().arguments == arguments && !is_safe(stored));
        is_private.then_some(|number| format!("[\"left out {number}\"]"))
    })
}

/// Of what a binary has reported, the first three numbers stay. So does the digest that we have added.
pub(super) fn versions(solvers: &[StoredSolver]) -> Renaming {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d+\.\d+(?:\.\d+)?"));
    static DIGEST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|\+)[\da-f]{8}(?:-[\da-f]{8})?(?:-[\da-f]{4})*$"));
    Renaming::of(solvers.iter().map(|stored| stored.columns().version), |version| {
        let safe =
            [&NUMBER, &DIGEST].map(|part| part.find(version).map_or("", |found| found.as_str())).concat();

        (safe != version).then_some(move |number| numbered(&safe, number))
    })
}

/// For what binaries call themselves and for the families of `conf.yml`. Solvers are related where two such words are
/// equal, so both have one renaming.
pub(super) fn programs<'a>(solvers: &'a [StoredSolver], families: impl Iterator<Item = &'a str>) -> Renaming {
    let names = solvers.iter().filter_map(|stored| stored.program.as_deref());
    Renaming::of(names.chain(families), |program| {
        let is_solver = |stored: &StoredSolver| {
            let name = stored.solver.split(['@', '/']).next().unwrap_or_default();
            name.eq_ignore_ascii_case(program)
        };
        let is_shown = KNOWN_PROGRAMS.contains(&program) || solvers.iter().any(is_solver);
        (!is_shown).then_some(|number| format!("program {number}"))
    })
}

/// A name that holds a path keeps its last part.
pub(super) fn without_folders<'a>(names: impl Iterator<Item = &'a str>) -> Renaming {
    Renaming::of(names, |name| {
        name.contains(SEPARATORS).then_some(move |number| numbered(last_part(name), number))
    })
}

/// Whether it is one word of letters, digits and `.-_+`, such as a date or a commit.
pub(super) fn is_plain_word(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || ".-_+".contains(c))
}

/// `text` unless it holds a path, as a sentence of ours does that names a solver by its path.
pub(super) fn unless_path(text: &str) -> Option<String> {
    (!text.contains(SEPARATORS)).then(|| text.into())
}

/// The functions of an `Apply`, with only those arguments that are numbers.
pub(super) fn functions(text: &str) -> String {
    static SAFE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:\w+(?:\([\d, ]*\))?, )*\w+(?:\([\d, ]*\))?"));
    SAFE.find(text).map_or("", |found| found.as_str()).into()
}

/// The definitions of a model, without comments. Only cvc5's comment on the size of a sort is part of a model.
pub(super) fn model(text: &str) -> String {
    static SIZE_OF_SORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^; cardinality of [^/\n]+ is \d+$"));
    let mut lines = vec!["(".to_owned()];
    lines.extend(SIZE_OF_SORT.find_iter(text).map(|comment| comment.as_str().into()));
    for item in script::elements(text.as_bytes(), 0..text.len()) {
        let tokens = script::tokens(text[item].as_bytes()).unwrap_or_default();
        if matches!(tokens[..], [b"(", b"define-fun" | b"declare-fun" | b"forall", ..]) {
            let mut line = Vec::new();
            for (position, &token) in tokens.iter().enumerate() {
                let needs_space = position > 0 && tokens[position - 1] != b"(" && token != b")";
                line.extend(needs_space.then_some(b' '));
                line.extend(token);
            }
            lines.push(String::from_utf8_lossy(&line).into());
        }
    }
    lines.join("\n") + "\n)"
}

/// What `Discrepancies` needs of an output, in our own words: whether the solver declined, and how it ended.
pub(super) fn gist_of(output: &str) -> String {
    static ENDING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|\n)(exit status: \d+|signal: \d+ \(SIG\w+\)(?: \(core dumped\))?)$"));
    let ending = ENDING.captures(output).and_then(|found| found.get(1)).map(|ending| ending.as_str());
    Vec::from_iter(declines(output).then_some("(error)").into_iter().chain(ending)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_keeps_its_number_and_its_digest() {
        let versions_and_safe = [
            ("4.8.12+0a1b2c3d", "4.8.12+0a1b2c3d"),
            ("4.8.12+0a1b2c3d-4e5f6a7b-77ff", "4.8.12+0a1b2c3d-4e5f6a7b-77ff"),
            ("12345678", "12345678"),
            ("0.1.0", "0.1.0"),
            ("", ""),
            ("1.2-/home/jane/build+0a1b2c3d-77ff", "1.2+0a1b2c3d-77ff"),
            ("10.0.0.7+0a1b2c3d", "10.0.0+0a1b2c3d"),
            ("1.0b@host+0a1b2c3d", "1.0+0a1b2c3d"),
        ];
        let solvers = versions_and_safe.map(|(version, _)| {
            let setting = results::Setting { build: results::Build(version.into()), ..Default::default() };
            StoredSolver { setting: Some(setting), ..Default::default() }
        });
        for (version, safe) in versions_and_safe {
            assert_eq!(versions(&solvers).apply(version), safe);
        }
    }

    #[test]
    fn a_model_loses_its_comments_and_keeps_its_literals() {
        let text =
            "(model ; built in /home/jane\n  (define-fun x () String ; host\n \"a;b\")\n (error \"/tmp/x\"))";
        assert_eq!(model(text), "(\n(define-fun x () String \"a;b\")\n)");
    }
}
