//! Reads datatype declarations, in the form of 2.6 and in Z3's older one.

use super::Reader;
use super::scope::{Meaning, SortMeaning};
use super::sort::Parameters;
use crate::smtlib::error::Fault;
use crate::smtlib::formula::{Command, SymbolId, SymbolKind};
use crate::smtlib::printer::quoted;
use crate::smtlib::sexpr::Sexpr;
use crate::smtlib::sort::Sort;

struct Datatype<'t, 'a> {
    name: &'a str,
    at: usize,
    parameters: Vec<(&'a str, Sort)>,
    constructors: &'t [Sexpr<'a>],
}

impl<'a> Reader<'a> {
    /// `declare-datatypes`, or `declare-datatype` if not `several`.
    pub(super) fn declare_datatypes(&mut self, several: bool) -> Result<(), Fault> {
        let heads = Sexpr::read(&mut self.lexer)?;
        let bodies = Sexpr::read(&mut self.lexer)?;
        self.lexer.close()?;
        let mut datatypes = Vec::new();
        if !several {
            datatypes.push(self.datatype(&heads, &bodies)?);
        } else if heads.list()?.first().is_some_and(Sexpr::is_list) {
            if heads.list()?.len() != bodies.list()?.len() {
                return Err(bodies.unexpected("one declaration for each datatype"));
            }
            for (head, body) in heads.list()?.iter().zip(bodies.list()?) {
                datatypes.push(self.datatype(head, body)?);
            }
        } else {
            self.lenient(heads.at, || "`declare-datatypes` in its form from before 2.6".into());
            let parameters = self.sort_parameters(&heads)?;
            for body in bodies.list()? {
                let (name, constructors) = body.named()?;
                datatypes.push(Datatype { name, at: body.at, parameters: parameters.clone(), constructors });
            }
        }

        let (mut heads, mut own_names, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        for Datatype { name, at, parameters, .. } in &datatypes {
            self.introduce_sort(name, *at, SortMeaning::Declared { arity: parameters.len() })?;
            heads.push(format!("({} {})", quoted(name), parameters.len()));
            let own =
                self.formula.sorts.applied(&quoted(name), parameters.iter().map(|&(_, sort)| sort).collect());
            own_names.push((*name, own.map_err(|cause| cause.at(*at))?));
        }
        for (datatype, &(_, own)) in datatypes.iter().zip(&own_names) {
            // The older form names a parametric datatype without its arguments.
            let in_scope = [&datatype.parameters[..], &own_names].concat();
            let constructors =
                datatype.constructors.iter().map(|tree| self.constructor(tree, own, &in_scope));
            let constructors = constructors.collect::<Result<Vec<_>, _>>()?.join(" ");
            let parameters: Vec<&str> =
                datatype.parameters.iter().map(|&(_, s)| self.formula.sorts.text(s)).collect();
            texts.push(match parameters.as_slice() {
                [] => format!("({constructors})"),
                _ => format!("(par ({}) ({constructors}))", parameters.join(" ")),
            });
        }
        let text = format!("(declare-datatypes ({}) ({}))", heads.join(" "), texts.join(" "));
        self.formula.commands.push(Command::DeclareSorts(text));
        Ok(())
    }

    fn datatype<'t>(&mut self, head: &Sexpr<'a>, body: &'t Sexpr<'a>) -> Result<Datatype<'t, 'a>, Fault> {
        let (parameters, constructors) = match body.list()? {
            [par, parameters, constructors] if par.is("par") => {
                (self.sort_parameters(parameters)?, constructors.list()?)
            }
            constructors => (Vec::new(), constructors),
        };
        Ok(Datatype { name: head.named()?.0, at: head.at, parameters, constructors })
    }

    /// Declares a constructor with its selectors, and returns its strict text.
    fn constructor(&mut self, tree: &Sexpr<'a>, own: Sort, in_scope: &Parameters) -> Result<String, Fault> {
        let (name, fields) = tree.named()?;
        let mut text = format!("({}", quoted(name));
        let (mut selectors, mut sorts) = (Vec::new(), Vec::new());
        for field in fields {
            let (selector, [sort]) = field.named()? else {
                return Err(field.unexpected("a selector and its sort"));
            };
            let parameters = &in_scope
                [..if sort.is_list() { self.formula.sorts.arguments(own).len() } else { in_scope.len() }];
            let sort = self.sort_of(sort, parameters)?;
            text += &format!(" ({} {})", quoted(selector), self.formula.sorts.text(sort));
            selectors.push(self.datatype_function(selector, field.at, vec![own], sort)?);
            sorts.push(sort);
        }
        let constructor = self.datatype_function(name, tree.at, sorts, own)?;
        self.constructors.insert(constructor, selectors);
        Ok(text + ")")
    }

    fn datatype_function(
        &mut self,
        name: &'a str,
        at: usize,
        parameters: Vec<Sort>,
        sort: Sort,
    ) -> Result<SymbolId, Fault> {
        let symbol = self.formula.add_symbol(name, SymbolKind::Datatype, parameters, sort);
        self.introduce(name.as_bytes(), at, Meaning::Function(symbol))?;
        Ok(symbol)
    }

    /// The sort of a constructor or selector applied to arguments of the sorts `given`.
    pub(super) fn datatype_result(&mut self, symbol: SymbolId, given: &[Sort]) -> Sort {
        let declared = self.formula.symbol(symbol).clone();
        let own =
            if self.constructors.contains_key(&symbol) { declared.sort } else { declared.parameters[0] };
        let sorts = &mut self.formula.sorts;
        let parameters = sorts.arguments(own).to_vec();
        let value = |(position, &parameter): (usize, &Sort)| {
            declared.parameters.iter().zip(given).find_map(|(&wanted, &actual)| match wanted {
                _ if wanted == parameter => Some(actual),
                _ if wanted == own => sorts.arguments(actual).get(position).copied(),
                _ => None,
            })
        };
        let values: Option<Vec<Sort>> = parameters.iter().enumerate().map(value).collect();
        values
            .and_then(|values| sorts.substitute(declared.sort, &parameters, &values).ok())
            .unwrap_or(Sort::UNKNOWN)
    }
}
