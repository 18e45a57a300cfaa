//! Registers the table, view or function that a word of a statement names.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::execution::FunctionRegistry;
use datafusion::prelude::{DataFrame, JoinType, cast, ident, lit};
use datafusion::sql::parser::DFParserBuilder;
use datafusion::sql::sqlparser::tokenizer::Token;
use results::Feeding;

use super::formula_tables::{Edges, FormulaTable, OnlyInRanges, Quantifiers, Stored};
use super::patterns::MATCHES;
use super::segments::Segments;
use super::{Engine, Form, Predicate, inlined, regex_functions, standings, tokens};
use crate::engine::has_purpose;
use crate::error::{Error, Result};
use crate::store::{BuildRow, Computed, Kind, Segment, StoredSolver, Table, batch_of, field, value_batch};

impl Engine {
    /// Provides whatever `sql` names.
    pub(super) fn provide_all(&self, sql: &str) -> Result<()> {
        let tokens = tokens::of(sql)?;
        let tokens: Vec<&Token> = tokens
            .iter()
            .map(|located| &located.token)
            .filter(|token| !matches!(token, Token::Whitespace(_)))
            .collect();
        for (index, token) in tokens.iter().enumerate() {
            let Token::Word(word) = token else { continue };
            let word = word.value.to_lowercase();
            if self.snapshot.manifest.analyses.get(&word).is_some_and(|computed| !self.is_complete(computed))
            {
                let cure = "run a query from the program that registers it, to compute it for them";
                return Err(Error::Usage(format!(
                    "the analysis `{word}` has no values for the newest formulas; {cure}"
                )));
            }
            if word == "show" || word == "information_schema" {
                Table::public().try_for_each(|table| self.provide(table.name(), false))?;
                self.extensions.tables.keys().try_for_each(|name| self.provide(name, false))?;
                // A faulty predicate is reported when it is used or listed.
                self.predicates().usable.iter().for_each(|predicate| _ = self.provide(&predicate.name, true));
            }
            self.provide(&word, tokens.get(index + 1) == Some(&&Token::LParen))?;
        }
        Ok(())
    }

    /// The table or the predicate's view of this name.
    pub(super) fn provider(&self, name: &str) -> Result<Arc<dyn TableProvider>> {
        self.provide(name, false)?;
        self.block(self.context.table_provider(name))
    }

    /// Makes sure that the predicate plans, and says what it is.
    pub(crate) fn prepare(&self, predicate: &Predicate) -> Result<Form> {
        self.provide(&predicate.name, true)?;
        Ok(predicate.definition()?.1)
    }

    /// Registers what `word` names, once. A built-in predicate such as `has_regex` has the name of a column, so it is
    /// meant only if it is `called`, with a parenthesis after it.
    fn provide(&self, word: &str, called: bool) -> Result<()> {
        let predicates = self.predicates();
        let predicate = predicates
            .usable
            .iter()
            .find(|predicate| (called || predicate.path.is_some()) && predicate.is_called(word));
        let provided = || self.provided.lock();
        if !provided().insert(
            if predicate.is_some() || (called && [Table::Standings.name(), MATCHES].contains(&word)) {
                format!("{word}()")
            } else {
                word.into()
            },
        ) {
            return Ok(());
        }
        let outcome = match (Table::named(word), predicate) {
            (Some(Table::Standings), _) if called => self.register_standings_function(),
            _ if called && word == MATCHES && predicate.is_none() => {
                self.register_matches_function();
                Ok(())
            }
            _ if let Some(rows) = self.extensions.tables.get(word) => {
                Ok(self.context.register_batch(word, rows.clone()).map(drop)?)
            }
            (Some(table), None) => {
                let provider = self.without_hiding().and_then(|engine| engine.table(table));
                provider.and_then(|provider| Ok(self.context.register_table(word, provider).map(drop)?))
            }
            (_, Some(predicate)) if predicate.name == word => {
                self.define(predicate).map_err(|error| predicate.fault(error))
            }
            (_, Some(predicate)) => self.alias(word, predicate),
            _ if word == standings::UNDER_LIMIT => {
                self.context.register_udf(standings::under_limit().clone());
                Ok(())
            }
            _ => {
                let is_users = self.extensions.functions.iter().any(|function| function.name() == word);
                regex_functions::named(word)
                    .or_else(|| self.pattern_function(word))
                    .filter(|_| !is_users)
                    .into_iter()
                    .for_each(|function| self.context.register_udf(function));
                Ok(())
            }
        };
        outcome.inspect_err(|_| provided().retain(|known| known.trim_end_matches("()") != word))
    }

    pub(super) fn frame(&self, sql: &str) -> Result<DataFrame> {
        self.provide_all(sql)?;
        let mut statements = DFParserBuilder::new(tokens::of(sql)?).build()?.parse_statements()?;
        self.plan(statements.pop_front().ok_or_else(|| Error::failed("no statement"))?, None, false)
    }

    fn define(&self, predicate: &Predicate) -> Result<()> {
        self.frame(&predicate.text)?;
        let (name, form) = predicate.definition()?;
        let require =
            |holds, otherwise: &str| if holds { Ok(()) } else { Err(Error::Usage(otherwise.into())) };
        if let Form::Function(_) = form {
            let returns = self.context.udf(&name)?.return_type(&[])?;
            return require(returns == DataType::Boolean, "a predicate must return BOOLEAN")
                .inspect_err(|_| self.context.deregister_udf(&name));
        }
        // Most type errors show only when the plan is optimised.
        let plan = self.block(self.context.table(&name))?.into_optimized_plan().map_err(Error::from);
        plan.and_then(|plan| {
            require(
                plan.schema().has_column_with_unqualified_name("formula"),
                "a view needs a column `formula`",
            )
        })
        .inspect_err(|_| _ = self.context.deregister_table(&name))
    }

    /// Lets SQL use a predicate under another spelling.
    fn alias(&self, word: &str, predicate: &Predicate) -> Result<()> {
        match self.prepare(predicate)? {
            Form::View => {
                _ = self
                    .context
                    .register_table(word, self.block(self.context.table_provider(predicate.name.as_str()))?)?
            }
            Form::Function(_) => {
                self.context.register_udf(inlined::renamed(&*self.context.udf(&predicate.name)?, word))
            }
        }
        Ok(())
    }

    pub(super) fn stored(&self, table: Table, segments: &[Segment]) -> Arc<dyn TableProvider> {
        self.segments(Some(table), table.schema(), segments)
    }

    fn segments(
        &self,
        table: Option<Table>,
        schema: SchemaRef,
        segments: &[Segment],
    ) -> Arc<dyn TableProvider> {
        let shapes = self.shapes.clone();
        Arc::new(Segments {
            snapshot: self.snapshot.clone(),
            shapes,
            table,
            schema,
            segments: segments.into(),
        })
    }

    fn in_ranges(&self, table: Table, rows: impl FormulaTable + 'static) -> Arc<dyn TableProvider> {
        Arc::new(OnlyInRanges {
            table: Arc::new(rows),
            snapshot: self.snapshot.clone(),
            schema: table.schema(),
        })
    }

    fn is_complete(&self, computed: &Computed) -> bool {
        computed.covered >= self.snapshot.manifest.next_formula
    }

    /// The columns that registered analyses add to `instances` and `formulas`.
    pub(crate) fn analyses(&self) -> impl Iterator<Item = (&String, &Computed)> {
        self.snapshot
            .manifest
            .analyses
            .iter()
            .filter(|(name, computed)| self.is_complete(computed) && !self.is_plugin_column(name))
    }

    fn table(&self, table: Table) -> Result<Arc<dyn TableProvider>> {
        let segments = self.snapshot.manifest.segments(table);
        let stored = self.stored(table, segments);
        let view = match table {
            Table::Edges => return Ok(self.in_ranges(table, Edges)),
            Table::Sources => return Ok(self.in_ranges(table, Stored(table))),
            Table::Operators if !self.snapshot.manifest.stores_operators() => {
                include_str!("views/operators.sql")
            }
            Table::Features => return self.features(),
            Table::QueryResults => {
                return self.view(table, self.current(include_str!("views/query_results.sql"))?);
            }
            Table::Results => return self.view(table, self.current(include_str!("views/results.sql"))?),
            Table::Verdicts => include_str!("views/verdicts.sql"),
            Table::History => include_str!("views/history.sql"),
            Table::Standings => return self.standings_table(),
            Table::Outcomes | Table::QueryOutcomes => return self.layered(table),
            Table::Trials => {
                return self
                    .view(table, self.without_superseded(self.frame(include_str!("views/trials.sql"))?)?);
            }
            Table::Quantifiers => return Ok(self.in_ranges(table, Quantifiers::of(&self.snapshot)?)),
            Table::Builds => {
                return Ok(self
                    .context
                    .read_batch(batch_of::<BuildRow>(self.snapshot.builds()?)?)?
                    .into_view());
            }
            _ if table == Table::SideRuns || Table::OF_RUNS.contains(&table) => return self.of_runs(table),
            Table::Instances | Table::Formulas if self.added_columns().next().is_some() => {
                return self.with_added_columns(stored);
            }
            _ => return self.as_published(table, stored),
        };
        self.view(table, self.frame(view)?)
    }

    /// The rows of `sql`, which are current outcomes. Those with `--input` or `--reuse` never stand beside the usual
    /// runs of their solver.
    fn current(&self, sql: &str) -> Result<DataFrame> {
        let stored = self.snapshot.solvers()?;
        let is_usual = |stored: &StoredSolver| {
            stored.setting.as_ref().is_none_or(|setting| setting.feeding == Feeding::default())
        };
        let has_usual_runs = |other: &&StoredSolver| {
            stored.iter().any(|stored| {
                is_usual(stored) && stored.solver == other.solver && stored.purpose == other.purpose
            })
        };
        let mut rows = self.frame(sql)?;
        for mixed in stored.iter().filter(|stored| !is_usual(stored)).filter(has_usual_runs) {
            let is_other = ident("solver").not_eq(lit(&mixed.solver)).or(!has_purpose(mixed.purpose));
            rows = rows.filter(is_other.or(ident("is_auto").and(!ident("reuse"))))?;
        }
        Ok(rows)
    }

    /// `rows` with the columns and the types of `table`.
    fn view(&self, table: Table, rows: DataFrame) -> Result<Arc<dyn TableProvider>> {
        let schema = table.schema();
        let columns = schema
            .fields()
            .iter()
            .map(|field| cast(ident(field.name()), field.data_type().clone()).alias(field.name()));
        Ok(rows.select(columns)?.into_view())
    }

    /// `rows` of `table` without the facts that a published snapshot lacks. NULL in their place would falsify counts.
    fn as_published(&self, table: Table, rows: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
        let published = self.snapshot.manifest.published.as_ref().and_then(|tables| tables.get(&table));
        let names = table.columns().iter().map(|column| &column.name);
        let present =
            Vec::from_iter(names.filter(|name| published.is_none_or(|published| published.contains(name))));
        if table == Table::Instances || present.len() == table.columns().len() {
            return Ok(rows);
        }
        Ok(self.context.read_table(rows)?.select(present.into_iter().map(ident))?.into_view())
    }

    fn features(&self) -> Result<Arc<dyn TableProvider>> {
        let instances = self.stored(Table::Instances, self.snapshot.manifest.segments(Table::Instances));
        let readable =
            self.context.read_table(instances)?.filter(ident("error").is_null().and(ident("has_content")))?;
        Ok(readable.select(Table::Features.columns().iter().map(|column| ident(&column.name)))?.into_view())
    }

    fn with_added_columns(&self, stored: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
        let mut tables = Vec::new();
        for (name, computed) in self.analyses() {
            let schema = Schema::new(vec![field(Kind::Int, "formula"), field(computed.kind, "value")]);
            tables.push((
                name,
                computed.kind,
                self.context.read_table(self.segments(None, schema.into(), &computed.segments))?,
            ));
        }
        for (name, column) in &self.extensions.columns {
            tables.push((name, column.kind, self.context.read_batch(value_batch(&column.values)?)?));
        }
        let mut frame = self.context.read_table(stored)?;
        for (name, kind, values) in tables {
            frame = frame.with_column_renamed(name, &self.built_in_column(name))?;
            let value = cast(ident("value"), field(kind, name).data_type().clone());
            let values = values.select([ident("formula").alias("analysed formula"), value.alias(name)])?;
            frame = frame
                .join(values, JoinType::Left, &["formula"], &["\"analysed formula\""], None)?
                .drop_columns(&["\"analysed formula\""])?;
        }
        Ok(frame.into_view())
    }
}
