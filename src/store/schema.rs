//! The tables, as `schemas/` defines them.

use std::sync::{Arc, OnceLock};

use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Bool,
    Int,
    Float,
    Text,
    Bytes,
    Ints,
}

impl Kind {
    pub(crate) fn sql(self) -> &'static str {
        match self {
            Kind::Bool => "BOOLEAN",
            Kind::Int => "BIGINT",
            Kind::Float => "DOUBLE",
            Kind::Text => "VARCHAR",
            Kind::Bytes => "BYTEA",
            Kind::Ints => "BIGINT[]",
        }
    }

    pub(crate) fn field(self, name: &str) -> Field {
        let data_type = match self {
            Kind::Bool => DataType::Boolean,
            Kind::Int => DataType::Int64,
            Kind::Float => DataType::Float64,
            Kind::Text => DataType::Utf8View,
            Kind::Bytes => DataType::Binary,
            Kind::Ints => DataType::new_list(DataType::Int64, true),
        };
        Field::new(name, data_type, true)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) about: String,
    /// It came after the first release, so a user's own definition may take its name.
    #[serde(skip)]
    pub(crate) is_later: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Definition {
    pub(crate) about: String,
    /// Hidden from SQL, and no part of the interface.
    #[serde(default)]
    pub(crate) internal: bool,
    /// A table whose columns follow, all but the first, which is its key.
    pub(crate) include: Option<Table>,
    pub(crate) columns: Vec<Column>,
    /// The columns that came after the first release. They stand last, so that no released column moves.
    #[serde(default)]
    later_columns: Vec<Column>,
    /// The table came after the first release, so a user's own view may take its name.
    #[serde(default)]
    pub(crate) is_later: bool,
}

macro_rules! tables {
    ($($table:ident $name:literal),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) enum Table { $(#[serde(rename = $name)] $table),* }

        impl Table {
            pub(crate) const ALL: &[Table] = &[$(Table::$table),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Table::$table => $name),* }
            }

            fn text(self) -> &'static str {
                match self { $(Table::$table => include_str!(concat!("../../schemas/", $name, ".toml"))),* }
            }
        }
    };
}

tables!(
    Instances "instances", Formulas "formulas", Features "features", Nodes "nodes", Edges "edges",
    Assertions "assertions", Variables "variables", Equations "equations", Memberships "memberships",
    Sources "sources", Derivations "derivations", Runs "runs", Stats "stats", Answers "answers",
    Outcomes "outcomes", Results "results", Verdicts "verdicts", Files "files", Queries "queries",
    Operators "operators", QueryRuns "query_runs", QueryOutcomes "query_outcomes", QueryResults "query_results",
    Absent "absent", StatedCounts "stated_counts", Standings "standings"
);

impl Table {
    /// The tables that follow from `sources`, one formula at a time.
    pub(crate) const ANALYSED: [Table; 7] = [
        Table::Formulas,
        Table::Nodes,
        Table::Assertions,
        Table::Variables,
        Table::Equations,
        Table::Memberships,
        Table::Queries,
    ];

    /// The tables that have rows for a run.
    pub(crate) const OF_RUNS: [Table; 3] = [Table::Runs, Table::Stats, Table::QueryRuns];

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
        PARSED[self as usize].get_or_init(|| {
            let mut definition: Definition =
                toml::from_str(self.text()).expect("the embedded schemas are valid");
            if let Some(included) = definition.include {
                definition.columns.extend_from_slice(&included.definition().columns[1..]);
            }
            let later = std::mem::take(&mut definition.later_columns);
            definition.columns.extend(later.into_iter().map(|column| Column { is_later: true, ..column }));
            definition
        })
    }

    pub(crate) fn columns(self) -> &'static [Column] {
        &self.definition().columns
    }

    pub(crate) fn schema(self) -> SchemaRef {
        Arc::new(Schema::new(
            self.columns().iter().map(|column| column.kind.field(&column.name)).collect::<Vec<_>>(),
        ))
    }
}
