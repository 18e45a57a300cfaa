//! Reads datatype declarations, in the form of 2.6 and in z3's older one, and the patterns of `match`.

use super::Reader;
use super::head::Head;
use super::scope::{Meaning, SortMeaning};
use super::sort::Parameters;
use crate::error::Fault;
use crate::form::Form;
use crate::formula::{Command, NodeId, SymbolId, SymbolKind};
use crate::sexpr::Sexpr;
use crate::sort::{Sort, SortConstructor};

/// One datatype, as it is written.
struct Declaration<'t, 'a> {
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
        let declarations = if several {
            self.datatype_declarations(&heads, &bodies)?
        } else {
            vec![self.datatype(&heads, &bodies)?]
        };

        let group = self.formula.datatype_groups.len() as u32;
        let mut symbols = Vec::new();
        let mut declared_sorts = Vec::new();
        for Declaration { name, at, parameters, .. } in &declarations {
            let parameters: Vec<Sort> = parameters.iter().map(|&(_, sort)| sort).collect();
            let symbol = self.formula.add_symbol(
                name,
                SymbolKind::Datatype { group },
                parameters.clone(),
                Sort::UNKNOWN,
            );
            self.introduce_sort(name, *at, SortMeaning::Declared { symbol, arity: parameters.len() })?;
            let datatype =
                self.formula.sorts.applied(SortConstructor::Declared(symbol, (*name).into()), parameters);
            declared_sorts.push((*name, datatype.map_err(|cause| cause.at(*at))?));
            symbols.push(symbol);
        }
        // The older form names a parametric datatype without its arguments.
        let mut bare_names = declared_sorts.clone();
        bare_names.retain(|&(_, datatype)| !self.formula.sorts.arguments(datatype).is_empty());
        for ((declaration, &(_, datatype)), symbol) in declarations.iter().zip(&declared_sorts).zip(&symbols)
        {
            for tree in declaration.constructors {
                let constructor = self.constructor(tree, datatype, &declaration.parameters, &bare_names)?;
                self.formula.symbols[symbol.index()].members.push(constructor);
            }
        }
        if !symbols.is_empty() {
            self.formula.datatype_groups.push(symbols);
            self.formula.commands.push(Command::DeclareDatatypes(group));
        }
        Ok(())
    }

    fn datatype_declarations<'t>(
        &mut self,
        heads: &Sexpr<'a>,
        bodies: &'t Sexpr<'a>,
    ) -> Result<Vec<Declaration<'t, 'a>>, Fault> {
        if heads.list()?.first().is_some_and(Sexpr::is_list) {
            if heads.list()?.len() != bodies.list()?.len() {
                return Err(bodies.unexpected("one declaration for each datatype"));
            }
            return heads
                .list()?
                .iter()
                .zip(bodies.list()?)
                .map(|(head, body)| self.datatype(head, body))
                .collect();
        }
        self.lenient(heads.at, || "`declare-datatypes` in its form from before 2.6".into());
        let parameters = self.sort_parameters(heads)?;
        self.note_old_datatypes(heads, bodies)?;
        let declaration = |body: &'t Sexpr<'a>| {
            let (name, constructors) = body.named()?;
            Ok(Declaration { name, at: body.at, parameters: parameters.clone(), constructors })
        };
        bodies.list()?.iter().map(declaration).collect()
    }

    fn datatype<'t>(&mut self, head: &Sexpr<'a>, body: &'t Sexpr<'a>) -> Result<Declaration<'t, 'a>, Fault> {
        let (parameters, constructors) = match body.list()? {
            [par, parameters, constructors] if par.is("par") => {
                (self.sort_parameters(parameters)?, constructors.list()?)
            }
            constructors => (Vec::new(), constructors),
        };
        for bare in constructors.iter().filter(|constructor| !constructor.is_list()) {
            self.lenient(bare.at, || "a constructor is declared without parentheses".into());
            self.wrap(Form::BareConstructor, bare.span(), "(", ")");
        }
        Ok(Declaration { name: head.named()?.0, at: head.at, parameters, constructors })
    }

    /// Declares a constructor of the sort `own`, with its selectors.
    fn constructor(
        &mut self,
        tree: &Sexpr<'a>,
        datatype: Sort,
        parameters: &Parameters,
        bare_names: &Parameters,
    ) -> Result<SymbolId, Fault> {
        let (name, fields) = tree.named()?;
        let constructor = self.formula.add_symbol(name, SymbolKind::Constructor, Vec::new(), datatype);
        for field in fields {
            let (name, [written]) = field.named()? else {
                return Err(field.unexpected("a selector and its sort"));
            };
            let mut sort = None;
            if let Ok(bare) = written.name() {
                sort = parameters
                    .iter()
                    .chain(bare_names)
                    .find(|(name, _)| *name == bare)
                    .map(|&(_, sort)| sort);
            }
            let sort = sort.map_or_else(|| self.sort_of(written, parameters), Ok)?;
            let selector =
                self.formula.add_symbol(name, SymbolKind::Selector { constructor }, vec![datatype], sort);
            self.introduce(name, field.at, Meaning::Function(selector))?;
            let symbol = &mut self.formula.symbols[constructor.index()];
            symbol.parameters.push(sort);
            symbol.members.push(selector);
        }
        self.keep_position(tree.at);
        self.introduce(name, tree.at, Meaning::Function(constructor))?;
        Ok(constructor)
    }

    /// The constructor called `name` that can have made a term of `sort`.
    pub(super) fn constructor_named(&mut self, name: &[u8], sort: Sort, at: usize) -> Option<SymbolId> {
        let meaning = self.declared_meaning(name, at);
        self.scopes.ranks(meaning).find_map(|rank| {
            let Meaning::Function(id) = rank else { return None };
            let symbol = self.formula.symbol(id);
            let fits = self.formula.sorts.unify(symbol.sort, sort, &mut Vec::new());
            (symbol.kind == SymbolKind::Constructor && fits).then_some(id)
        })
    }

    /// Reads a pattern of `match`, binds its variables to selectors of `subject`, and returns its test.
    pub(super) fn pattern(&mut self, subject: NodeId) -> Result<NodeId, Fault> {
        let tree = Sexpr::read(&mut self.lexer)?;
        let (name, variables) = tree.named()?;
        let mark = self.scopes.mark();
        match self.constructor_named(name.as_bytes(), self.formula.sort(subject), tree.at) {
            Some(constructor) if self.formula.symbol(constructor).members.len() == variables.len() => {
                let selectors = self.formula.symbol(constructor).members.clone();
                for (selector, variable) in selectors.into_iter().zip(variables) {
                    let field = self.apply(Head::Function(selector), &[subject], tree.at)?;
                    self.scopes.bind(variable.name()?.as_bytes(), field, mark);
                }
                Ok(self.formula.tester(constructor, subject))
            }
            None if !tree.is_list() => {
                self.scopes.bind(name.as_bytes(), subject, mark);
                Ok(self.formula.boolean(true))
            }
            _ => Err(tree.unexpected("a constructor with a variable for each field")),
        }
    }
}
