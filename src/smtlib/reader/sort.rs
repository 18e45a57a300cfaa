//! Reads sorts and their declarations.

use super::Reader;
use super::scope::SortMeaning;
use crate::smtlib::error::{Cause, Fault};
use crate::smtlib::formula::Command;
use crate::smtlib::printer::quoted;
use crate::smtlib::sexpr::Sexpr;
use crate::smtlib::sort::Sort;

const THEORY_SORTS: [&str; 9] =
    ["Array", "Seq", "Set", "Bag", "Tuple", "Relation", "RoundingMode", "Unicode", "List"];

/// The sort parameters in scope, each with the sort that stands for it.
pub(super) type Parameters<'a> = [(&'a str, Sort)];

impl<'a> Reader<'a> {
    pub(super) fn sort(&mut self) -> Result<Sort, Fault> {
        let tree = Sexpr::read(&mut self.lexer)?;
        self.sort_of(&tree, &[])
    }

    pub(super) fn sort_of(&mut self, tree: &Sexpr<'a>, parameters: &Parameters) -> Result<Sort, Fault> {
        let (name, rest) = tree.named()?;
        if let ("_", [name, indices @ ..]) = (name, rest) {
            let indices = indices.iter().map(Sexpr::number).collect::<Result<Vec<_>, _>>()?;
            return Ok(self.formula.sorts.indexed(name.name()?, &indices));
        }
        if let Some(&(_, sort)) = parameters.iter().find(|(parameter, _)| *parameter == name) {
            return Ok(sort);
        }
        let arguments =
            rest.iter().map(|item| self.sort_of(item, parameters)).collect::<Result<Vec<_>, _>>()?;
        let sorts = &mut self.formula.sorts;
        let sort = match (self.scopes.sort(name), name, arguments.as_slice()) {
            (Some(SortMeaning::Alias { parameters, body }), ..) if parameters.len() == arguments.len() => {
                sorts.substitute(*body, parameters, &arguments)
            }
            (Some(SortMeaning::Declared { arity }), ..) if *arity == arguments.len() => {
                sorts.applied(&quoted(name), arguments)
            }
            (Some(_), ..) => Err(Cause::Arity { name: name.into(), found: arguments.len() }),
            (None, "RegEx", [Sort::STRING]) => {
                self.lenient(tree.at, || "`(RegEx String)` is now `RegLan`".into());
                Ok(Sort::REGEX)
            }
            (None, "Float16", []) => Ok(sorts.indexed("FloatingPoint", &[5, 11])),
            (None, "Float32", []) => Ok(sorts.indexed("FloatingPoint", &[8, 24])),
            (None, "Float64", []) => Ok(sorts.indexed("FloatingPoint", &[11, 53])),
            (None, "Float128", []) => Ok(sorts.indexed("FloatingPoint", &[15, 113])),
            (None, ..) if THEORY_SORTS.contains(&name) => sorts.applied(name, arguments),
            (None, ..) => Sort::basic(name)
                .filter(|_| arguments.is_empty())
                .ok_or_else(|| Cause::Undeclared { kind: "sort", name: name.into() }),
        };
        sort.map_err(|cause| cause.at(tree.at))
    }

    pub(super) fn sort_parameters(&mut self, list: &Sexpr<'a>) -> Result<Vec<(&'a str, Sort)>, Fault> {
        let stand_in = |(position, item): (usize, &Sexpr<'a>)| {
            let sort = self.formula.sorts.applied(&format!("T!{position}"), Vec::new());
            Ok((item.name()?, sort.map_err(|cause| cause.at(item.at))?))
        };
        list.list()?.iter().enumerate().map(stand_in).collect()
    }

    pub(super) fn introduce_sort(
        &mut self,
        name: &'a str,
        at: usize,
        meaning: SortMeaning,
    ) -> Result<(), Fault> {
        if self.scopes.sort(name).is_some() {
            return Err(Cause::Redeclared(name.into()).at(at));
        }
        self.scopes.declare_sort(name, meaning);
        Ok(())
    }

    pub(super) fn declare_sort(&mut self) -> Result<(), Fault> {
        let name = Sexpr::read(&mut self.lexer)?;
        let arity = Sexpr::read_rest(&mut self.lexer)?.first().map_or(Ok(0), Sexpr::number)?;
        self.introduce_sort(name.name()?, name.at, SortMeaning::Declared { arity: arity as usize })?;
        self.formula
            .commands
            .push(Command::DeclareSorts(format!("(declare-sort {} {arity})", quoted(name.name()?))));
        Ok(())
    }

    pub(super) fn define_sort(&mut self) -> Result<(), Fault> {
        let name = Sexpr::read(&mut self.lexer)?;
        let list = Sexpr::read(&mut self.lexer)?;
        let parameters = self.sort_parameters(&list)?;
        let body = Sexpr::read(&mut self.lexer)?;
        let body = self.sort_of(&body, &parameters)?;
        let parameters = parameters.into_iter().map(|(_, sort)| sort).collect();
        self.introduce_sort(name.name()?, name.at, SortMeaning::Alias { parameters, body })?;
        self.lexer.close()
    }
}
