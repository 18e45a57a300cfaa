//! The tables. Those of runs are defined by the struct of their rows. Those that ingest builds a column at a time, and
//! the views, have a file in `schemas/`.

use std::sync::{Arc, OnceLock};

use catalog::{Description, Evaluation, Rating, SymbolCount};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use results::{CoreMember, Instantiated, OutcomeRow, QueryOutcomeRow, QueryRun, RunRow, Statistic};
use rows::{Column, Row};
use serde::{Deserialize, Serialize};

use super::codec::field;
use super::quantifiers::{OfFormula, QuantifierRow};
use super::run_rows::OfRun;
use super::stated::{Entrant, KnownAnswer, StatedCounts};
use crate::store::BuildRow;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Definition {
    pub(crate) about: String,
    /// Hidden from SQL, and no part of the interface.
    pub(crate) internal: bool,
    /// A table whose columns follow, all but the first, which is its key.
    include: Option<Table>,
    pub(crate) columns: Vec<Column>,
    /// They follow the included columns.
    last_columns: Vec<Column>,
}

impl Definition {
    fn of_row<'a, R: Row<'a>>() -> Definition {
        Definition { about: R::about(), columns: R::columns(), ..Definition::default() }
    }

    fn of_file(text: &str) -> Definition {
        let mut definition: Definition = toml::from_str(text).expect("the embedded schemas are valid");
        if let Some(included) = definition.include {
            definition.columns.extend_from_slice(&included.columns()[1..]);
        }
        definition.columns.append(&mut definition.last_columns);
        definition
    }
}

macro_rules! definition {
    ($name:literal) => {
        Definition::of_file(include_str!(concat!("../../schemas/", $name, ".toml")))
    };
    ($name:literal $row:ty) => {
        Definition::of_row::<$row>()
    };
}

macro_rules! tables {
    ($($table:ident $name:literal $(of $row:ty)?,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) enum Table { $(#[serde(rename = $name)] $table),* }

        impl Table {
            pub(crate) const ALL: &[Table] = &[$(Table::$table),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Table::$table => $name),* }
            }

            fn define(self) -> Definition {
                match self { $(Table::$table => definition!($name $($row)?)),* }
            }
        }
    };
}

tables! {
    Instances "instances",
    Formulas "formulas",
    Features "features",
    Nodes "nodes",
    Edges "edges",
    Assertions "assertions",
    Variables "variables",
    Equations "equations",
    Memberships "memberships",
    Sources "sources",
    Derivations "derivations",
    Runs "runs" of RunRow,
    Stats "stats" of (OfRun, Statistic),
    Answers "answers" of KnownAnswer,
    Outcomes "outcomes" of OutcomeRow,
    Results "results",
    Verdicts "verdicts",
    Files "files",
    Queries "queries",
    Operators "operators",
    QueryRuns "query_runs" of (OfRun, QueryRun),
    QueryOutcomes "query_outcomes" of QueryOutcomeRow,
    QueryResults "query_results",
    Absent "absent",
    StatedCounts "stated_counts" of StatedCounts,
    Standings "standings",
    Quantifiers "quantifiers" of (OfFormula, QuantifierRow),
    Builds "builds" of BuildRow,
    SideRuns "side_runs",
    Trials "trials",
    Cores "cores" of (OfRun, CoreMember),
    Profiles "profiles" of (OfRun, Instantiated),
    Catalog "catalog" of (OfFormula, Description),
    SymbolCounts "symbol_counts" of (OfFormula, SymbolCount),
    Ratings "ratings" of (OfFormula, Rating),
    Evaluations "evaluations" of Evaluation,
    Entrants "entrants" of Entrant,
    History "history",
}

impl Table {
    /// The tables that follow from `sources`, one formula at a time.
    pub(crate) const ANALYSED: [Table; 8] = [
        Table::Formulas,
        Table::Nodes,
        Table::Assertions,
        Table::Variables,
        Table::Equations,
        Table::Memberships,
        Table::Queries,
        Table::Operators,
    ];

    /// The tables that have the column `shape_hash`.
    pub(crate) const WITH_SHAPES: [Table; 2] = [Table::Formulas, Table::Instances];

    /// The tables that have rows for a run.
    pub(crate) const OF_RUNS: [Table; 5] =
        [Table::Runs, Table::Stats, Table::QueryRuns, Table::Cores, Table::Profiles];

    /// What imported files say of a formula. Copies of a file have these rows once.
    pub(crate) const STATED: [Table; 4] =
        [Table::StatedCounts, Table::Catalog, Table::SymbolCounts, Table::Ratings];

    /// In these tables a segment replaces all rows that earlier segments have for the same formulas.
    pub(crate) const LAYERED: [Table; 2] = [Table::Outcomes, Table::QueryOutcomes];

    pub(crate) fn public() -> impl Iterator<Item = Table> {
        Table::ALL.iter().copied().filter(|table| !table.definition().internal)
    }

    /// The table that SQL knows as `name`.
    pub(crate) fn named(name: &str) -> Option<Table> {
        Table::ALL.iter().copied().find(|table| table.name() == name && !table.definition().internal)
    }

    /// With the included columns in place.
    pub(crate) fn definition(self) -> &'static Definition {
        static PARSED: [OnceLock<Definition>; Table::ALL.len()] =
            [const { OnceLock::new() }; Table::ALL.len()];
        PARSED[self as usize].get_or_init(|| self.define())
    }

    /// Whether its rows follow from the files, and from no run.
    pub(crate) fn holds_facts(self) -> bool {
        self == Table::Instances || Table::ANALYSED.contains(&self)
    }

    pub(crate) fn columns(self) -> &'static [Column] {
        &self.definition().columns
    }

    pub(crate) fn schema(self) -> SchemaRef {
        Arc::new(Schema::new(
            self.columns().iter().map(|column| field(column.kind, &column.name)).collect::<Vec<_>>(),
        ))
    }
}
