//! Writes commands, each on a line of its own.

use std::fmt::Write;

use super::is_reset;
use super::scopes::Place;
use super::setup::Setup;
use super::sharing::{Naming, Sharing};
use super::term::Writer;
use crate::error::Cause;
use crate::formula::{Command, Definition, NodeId, Status, SymbolId, SymbolKind};
use crate::operator::Op;
use crate::sort::Sort;

impl Writer<'_> {
    /// Writes all commands.
    pub(super) fn commands(
        &mut self,
        setup: &mut Setup,
        naming: Naming,
        with_status: bool,
    ) -> Result<(), Cause> {
        let formula = self.formula;
        if !formula.labels.is_empty() {
            self.asserted = formula.assertions().collect();
        }
        for part in formula.commands.split_inclusive(is_reset) {
            if naming == Naming::AcrossCommands {
                self.sharing = Sharing::across(formula, part, self.numbered);
                self.numbered += self.sharing.numbers.len();
            }
            let mut places = (0..).map(Place::Root);
            for (position, command) in part.iter().enumerate() {
                for id in self.sharing.definitions.remove(&position).unwrap_or_default() {
                    self.define_term(self.sharing.numbers[&id], formula.sort(id), |writer| writer.spelt(id))?;
                }
                match command {
                    Command::Assert(term) => {
                        self.out.push_str("(assert ");
                        self.term_of_command(*term, places.next().unwrap_or(Place::Level), naming)?;
                        self.out.push_str(")\n");
                    }
                    Command::Check { assumptions, status, .. } => {
                        setup.before_query(self.out);
                        let assumptions: Vec<_> = assumptions.iter().copied().zip(&mut places).collect();
                        self.query(&assumptions, naming, status.filter(|_| with_status))?;
                    }
                    Command::Declare(symbol) => self.declaration(*symbol),
                    Command::DeclareDatatypes(group) => {
                        self.datatypes(&formula.datatype_groups[*group as usize])
                    }
                    Command::Define(definition) => self.definition(definition)?,
                    Command::DefineRecursive(group) => {
                        self.recursive(&formula.recursive_groups[*group as usize])?
                    }
                    Command::Push(count) => _ = writeln!(self.out, "(push {count})"),
                    Command::Pop(count) => _ = writeln!(self.out, "(pop {count})"),
                    Command::Reset { everything: true } => {
                        setup.finish_part(self.out);
                        self.out.push_str("(reset)\n");
                        setup.start_part(self.out);
                    }
                    Command::Reset { everything: false } => self.out.push_str("(reset-assertions)\n"),
                }
            }
        }
        Ok(())
    }

    fn term_of_command(&mut self, term: NodeId, place: Place, naming: Naming) -> Result<(), Cause> {
        if naming != Naming::WithinCommands {
            return self.root(term, place);
        }
        self.sharing = Sharing::within(self.formula, term, self.numbered);
        self.numbered += self.sharing.numbers.len();
        self.root(term, Place::Root(0))
    }

    fn define_term(
        &mut self,
        number: usize,
        sort: Sort,
        write_body: impl FnOnce(&mut Self) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        self.out.push_str("(define-fun ");
        self.shared_name(number);
        self.out.extend([" () ", self.names.sort(sort), " "]);
        self.nesting += 1;
        write_body(self)?;
        self.nesting -= 1;
        self.out.push_str(")\n");
        Ok(())
    }

    /// An assumption has to be a constant or its negation, so any other term is defined first.
    pub(super) fn query(
        &mut self,
        assumptions: &[(NodeId, Place)],
        naming: Naming,
        status: Option<Status>,
    ) -> Result<(), Cause> {
        let formula = self.formula;
        let mut literals = Vec::new();
        for &(term, place) in assumptions {
            literals.push(match formula.term(term) {
                (Op::Variable, _) => self.names.printed(formula.symbol_id(term)).to_owned(),
                (Op::Not, &[inner]) if formula.op(inner) == Op::Variable => {
                    format!("(not {})", self.names.printed(formula.symbol_id(inner)))
                }
                _ => {
                    self.numbered += 1;
                    let number = self.numbered;
                    self.define_term(number, Sort::BOOL, |writer| {
                        writer.term_of_command(term, place, naming)
                    })?;
                    format!("{}{number}", self.names.prefix)
                }
            });
        }
        if let Some(status) = status {
            _ = writeln!(self.out, "(set-info :status {})", status.name());
        }
        _ = match literals.join(" ").as_str() {
            "" => writeln!(self.out, "(check-sat)"),
            literals => writeln!(self.out, "(check-sat-assuming ({literals}))"),
        };
        Ok(())
    }

    fn sort_list(&self, sorts: &[Sort]) -> String {
        sorts.iter().map(|&sort| self.names.sort(sort)).collect::<Vec<_>>().join(" ")
    }

    fn declaration(&mut self, id: SymbolId) {
        let symbol = self.formula.symbol(id);
        let name = self.names.printed(id);
        let parameters = self.sort_list(&symbol.parameters);
        _ = match symbol.kind {
            SymbolKind::Sort { arity } => writeln!(self.out, "(declare-sort {name} {arity})"),
            SymbolKind::SortParameter => writeln!(self.out, "(declare-sort-parameter {name})"),
            _ => writeln!(self.out, "(declare-fun {name} ({parameters}) {})", self.names.sort(symbol.sort)),
        };
    }

    fn datatypes(&mut self, group: &[SymbolId]) {
        let formula = self.formula;
        let names = self.names;
        let constructor = |&id: &SymbolId| {
            let field = |&selector: &SymbolId| {
                format!(" ({} {})", names.printed(selector), names.sort(formula.symbol(selector).sort))
            };
            format!(
                "({}{})",
                names.printed(id),
                formula.symbol(id).members.iter().map(field).collect::<String>()
            )
        };
        let mut heads = Vec::new();
        let mut bodies = Vec::new();
        for &id in group {
            let datatype = formula.symbol(id);
            let constructors = datatype.members.iter().map(constructor).collect::<Vec<_>>().join(" ");
            heads.push(format!("({} {})", names.printed(id), datatype.parameters.len()));
            bodies.push(match self.sort_list(&datatype.parameters).as_str() {
                "" => format!("({constructors})"),
                parameters => format!("(par ({parameters}) ({constructors}))"),
            });
        }
        _ = writeln!(self.out, "(declare-datatypes ({}) ({}))", heads.join(" "), bodies.join(" "));
    }

    /// Writes the name, the parameters and the sort, and leaves the parameters bound.
    fn definition_head(&mut self, definition: &Definition) {
        self.out.extend([self.names.printed(definition.function), " "]);
        self.bind(&definition.parameters);
        self.out.extend([" ", self.names.sort(self.formula.symbol(definition.function).sort)]);
    }

    fn definition_body(
        &mut self,
        Definition { function, parameters, body }: &Definition,
    ) -> Result<(), Cause> {
        let sorts = (self.formula.sort(*body), self.formula.symbol(*function).sort);
        let is_coerced = sorts == (Sort::INT, Sort::REAL) && !self.has_real_numerals();
        self.out.push_str(if is_coerced { "(to_real " } else { "" });
        self.lone_term(*body, self.size_of(*body))?;
        self.out.push_str(if is_coerced { ")" } else { "" });
        self.unbind(parameters);
        Ok(())
    }

    fn definition(&mut self, definition: &Definition) -> Result<(), Cause> {
        self.out.push_str("(define-fun ");
        self.definition_head(definition);
        self.out.push(' ');
        self.definition_body(definition)?;
        self.out.push_str(")\n");
        Ok(())
    }

    fn recursive(&mut self, definitions: &[Definition]) -> Result<(), Cause> {
        self.out.push_str("(define-funs-rec (");
        for definition in definitions {
            self.out.push('(');
            self.definition_head(definition);
            self.unbind(&definition.parameters);
            self.out.push(')');
        }
        self.out.push_str(") (");
        for (position, definition) in definitions.iter().enumerate() {
            // The parameters get the names that they had in the head, whose text is not needed again.
            let length = self.out.len();
            self.bind(&definition.parameters);
            self.out.truncate(length);
            self.out.push_str(if position == 0 { "" } else { " " });
            self.definition_body(definition)?;
        }
        self.out.push_str("))\n");
        Ok(())
    }
}
