//! Predicates written in SQL: the embedded ones of `udfs/`, and the user's own.

use std::path::{Path, PathBuf};

use datafusion::sql::sqlparser::ast::Statement;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;
use wording::folded;

use crate::error::{AtPath, Error, Result};

macro_rules! embedded {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../udfs/", $name, ".sql")))),*] };
}

const EMBEDDED: &[(&str, &str)] = &embedded!(
    "has_weq" "has_linears" "has_length" "has_regex" "has_hol" "is_quadratic" "has_at_least_5_variables"
    "is_simple_regex" "is_simple_regex_concatenation" "is_pattern_matching" "is_upper_bounded" "is_straight_line"
    "is_acyclic" "is_solved_form" "is_quadratic_equations" "is_regular_equations" "is_linear_patterns" "is_positive"
    "has_ite" "has_quantifiers" "has_bit_vectors" "is_incremental" "is_duplicate" "has_reals" "has_arrays" "has_floats"
    "has_datatypes" "has_functions" "has_strings" "is_nonlinear"
);

/// A comment line that gives the names to show and accept in QLANG.
const SPELLINGS: &str = "QLANG:";

#[derive(Debug, Clone)]
pub(crate) enum Form {
    /// A function with these parameters.
    Function(Vec<String>),
    /// A view with a column `formula`.
    View,
}

#[derive(Debug, Clone)]
pub(crate) struct Predicate {
    /// As SQL calls it.
    pub(crate) name: String,
    pub(super) text: String,
    /// `None` for an embedded one.
    pub(super) path: Option<PathBuf>,
}

impl Predicate {
    pub(crate) fn embedded() -> impl Iterator<Item = Predicate> {
        EMBEDDED.iter().map(|&(name, text)| Predicate { name: name.into(), text: text.into(), path: None })
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.path.is_none()
    }

    fn comments(&self) -> impl Iterator<Item = &str> {
        self.text.trim_start().lines().map_while(|line| line.trim().strip_prefix("--")).map(str::trim)
    }

    pub(crate) fn about(&self) -> String {
        self.comments().filter(|line| !line.starts_with(SPELLINGS)).collect::<Vec<_>>().join(" ")
    }

    /// Its names in QLANG, the usual one first.
    pub(crate) fn spellings(&self) -> Vec<&str> {
        let listed = self.comments().find_map(|line| line.strip_prefix(SPELLINGS));
        listed.map_or_else(|| vec![self.name.as_str()], |names| names.split(',').map(str::trim).collect())
    }

    pub(crate) fn is_called(&self, word: &str) -> bool {
        let word = folded(word);
        self.names().any(|name| folded(name) == word)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.spellings().into_iter().chain([self.name.as_str()])
    }

    /// The name that the statement defines, and as what.
    pub(crate) fn definition(&self) -> Result<(String, Form)> {
        let tokens = super::tokens::of(&self.text).map_err(|cause| self.fault(cause))?;
        let statements = Parser::new(&GenericDialect)
            .with_tokens_with_locations(tokens)
            .parse_statements()
            .map_err(|cause| self.fault(cause))?;
        let (name, form) = match &statements[..] {
            [Statement::CreateView(view)] => (&view.name, Form::View),
            [Statement::CreateFunction(function)] => {
                let names = function
                    .args
                    .iter()
                    .flatten()
                    .map(|parameter| Some(parameter.name.as_ref()?.value.to_lowercase()));
                (
                    &function.name,
                    Form::Function(
                        names
                            .collect::<Option<_>>()
                            .ok_or_else(|| self.fault("each parameter needs a name"))?,
                    ),
                )
            }
            _ => return Err(self.fault("the file must hold one CREATE FUNCTION or one CREATE VIEW")),
        };
        let name = name.to_string().to_lowercase();
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(self.fault(format!("the name {name} may hold only letters, digits and underscores")));
        }
        Ok((name, form))
    }

    /// An error that names the file and a line: the one that `cause` gives, else the first with the
    /// name that it speaks of, else that of the statement.
    pub(crate) fn fault(&self, cause: impl ToString) -> Error {
        let cause = cause.to_string();
        let after = |marker: &str| {
            Some(
                cause
                    .split_once(marker)?
                    .1
                    .split(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
                    .next()?
                    .trim_end_matches('.'),
            )
        };
        let culprit = ["`", "'", "$"]
            .into_iter()
            .find_map(after)
            .and_then(|name| name.rsplit('.').next())
            .unwrap_or_default();
        let code = || {
            (1..)
                .zip(self.text.lines())
                .filter(|(_, line)| !line.trim().is_empty() && !line.trim().starts_with("--"))
        };
        let found = if cause.contains("EOF") {
            code().last()
        } else {
            code().find(|(_, line)| line.to_lowercase().contains(culprit))
        };
        let line = after("Line: ")
            .and_then(|line| line.parse().ok())
            .or(found.or(code().next()).map(|(line, _)| line))
            .unwrap_or(1);
        let path = self.path.as_deref().unwrap_or(Path::new(&self.name)).display();
        Error::Usage(format!("{path}:{line}: {}", cause.lines().next().unwrap_or_default()))
    }
}

/// All predicates in SQL, and the files that could not be used.
#[derive(Debug, Default)]
pub(crate) struct Predicates {
    pub(crate) usable: Vec<Predicate>,
    /// The name that each faulty file was probably meant to define, and its fault.
    pub(crate) faulty: Vec<(String, String)>,
}

impl Predicates {
    /// `check_free` refuses the names that no predicate can have. If it `hides_folders`, messages name the files alone.
    pub(crate) fn load(
        folders: &[PathBuf],
        hides_folders: bool,
        check_free: &dyn Fn(&str) -> Result<()>,
    ) -> Result<Predicates> {
        let mut predicates = Predicates { usable: Predicate::embedded().collect(), faulty: Vec::new() };
        for folder in folders {
            let mut paths = folder
                .read_dir()
                .at(folder)?
                .map(|entry| Ok(entry.at(folder)?.path()))
                .collect::<Result<Vec<_>>>()?;
            paths.sort();
            for path in paths.into_iter().filter(|path| {
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"))
            }) {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                let shown =
                    if hides_folders { path.file_name().unwrap_or_default().into() } else { path.clone() };
                let text =
                    std::fs::read(&path).at(&shown).and_then(|bytes| Ok(files::text_of(bytes, &shown)?));
                match text.and_then(|text| predicates.read(shown, text, check_free)) {
                    _ if stem.starts_with('.') => {}
                    Ok(predicate) => {
                        predicate.names().for_each(|name| predicates.hide_built_in(name));
                        predicates.usable.push(predicate);
                    }
                    Err(error) => predicates.faulty.push((stem, error.to_string())),
                }
            }
        }
        Ok(predicates)
    }

    fn read(
        &self,
        path: PathBuf,
        text: String,
        check_free: &dyn Fn(&str) -> Result<()>,
    ) -> Result<Predicate> {
        let mut predicate = Predicate { name: String::new(), text, path: Some(path) };
        predicate.name = predicate.definition()?.0;
        for name in predicate.names() {
            if let Some(other) = self.find(name).and_then(|other| other.path.as_ref()) {
                return Err(predicate.fault(format!(
                    "the name `{name}` clashes with {}; the file is not used",
                    other.display()
                )));
            }
            check_free(name).map_err(|cause| predicate.fault(format!("{cause}; the file is not used")))?;
        }
        Ok(predicate)
    }

    /// Drops the built-in predicate called `name`, if there is one.
    pub(crate) fn hide_built_in(&mut self, name: &str) {
        self.usable.retain(|predicate| !predicate.is_built_in() || !predicate.is_called(name));
    }

    /// The names that the user's files define.
    pub(crate) fn user_names(&self) -> impl Iterator<Item = &str> {
        self.usable
            .iter()
            .filter(|predicate| predicate.path.is_some())
            .map(|predicate| predicate.name.as_str())
    }

    /// Whether a file of the user's has `name` in it.
    pub(crate) fn mention(&self, name: &str) -> bool {
        self.usable
            .iter()
            .any(|predicate| predicate.path.is_some() && predicate.text.to_lowercase().contains(name))
    }

    pub(crate) fn find(&self, word: &str) -> Option<&Predicate> {
        self.usable.iter().find(|predicate| predicate.is_called(word))
    }
}
