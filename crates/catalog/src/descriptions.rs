//! What the catalog says of each benchmark. Its callers get one row at a time, with the position of the benchmark.

use foldhash::HashMap;

use crate::benchmarks::Subject;
use crate::{Benchmarks, Catalog, Error, Evaluations, Result};

rows::row! {
    /// One row for each formula that SMT-LIB's catalog describes. The counts of commands are NULL for a script with
    /// several queries.
    pub struct Description {
        /// The size of the file.
        pub bytes: Option<i64>,
        /// Its size under zstd.
        pub compressed_bytes: Option<i64>,
        /// How many queries it has.
        pub queries: Option<i64>,
        /// The `:status` of the first.
        pub status: Option<String>,
        /// `industrial`, `crafted` or `random`.
        pub category: Option<String>,
        /// The address of its licence.
        pub license: Option<String>,
        /// A line of `:source`.
        pub generated_by: Option<String>,
        /// A line of `:source`.
        pub generated_on: Option<String>,
        /// A line of `:source`.
        pub generator: Option<String>,
        /// A line of `:source`.
        pub application: Option<String>,
        /// The solvers that `:source` names, with `, ` between them.
        pub target_solver: Option<String>,
        /// The rest of `:source`.
        pub description: Option<String>,
        /// How many `assert` commands it has.
        pub assertions: Option<i64>,
        /// Declared functions with arguments.
        pub declared_functions: Option<i64>,
        /// Declared constants.
        pub declared_constants: Option<i64>,
        /// Declared sorts.
        pub declared_sorts: Option<i64>,
        /// Defined functions with arguments.
        pub defined_functions: Option<i64>,
        /// Recursive functions.
        pub recursive_functions: Option<i64>,
        /// Defined constants.
        pub defined_constants: Option<i64>,
        /// Defined sorts.
        pub defined_sorts: Option<i64>,
        /// Declared datatypes.
        pub datatypes: Option<i64>,
        /// The deepest nesting of parentheses in the text of a term.
        pub text_depth: Option<i64>,
    }
}

rows::row! {
    /// One row for each symbol in the text of a query, from SMT-LIB's catalog. `operators` counts the expanded terms
    /// instead, so the two differ wherever a file has `let` or `define-fun`.
    pub struct SymbolCount<'a> {
        /// Which query, from 1.
        pub query: i64,
        /// An operator, a binder or a sort.
        pub symbol: &'a str,
        /// How often it is written in the commands that are in force at that query.
        pub count: i64,
    }
}

rows::row! {
    /// One row for each formula and each evaluation in which SMT-LIB's catalog rates it.
    pub struct Rating<'a> {
        /// The evaluation.
        pub evaluation: &'a str,
        /// The share of the solvers of its logic that did not solve it.
        pub rating: Option<f64>,
        /// How many solvers entered its logic. A rating by fewer than three says little.
        pub considered_solvers: Option<i64>,
        /// How many of them solved it.
        pub successful_solvers: Option<i64>,
    }
}

const DESCRIPTIONS: &str = "
    SELECT b.id, size, b.compressedSize, queryCount, status, category, coalesce(l.link, l.name),
        generatedBy, substr(generatedOn, 1, 10), generator, application, t.names, description,
        assertsCount, declareFunCount, declareConstCount, declareSortCount, defineFunCount, defineFunRecCount,
        constantFunCount, defineSortCount, declareDatatypeCount, maxTermDepth
    FROM Benchmarks b
    LEFT JOIN Queries q ON q.benchmark = b.id AND q.idx = 1
    LEFT JOIN Licenses l ON l.id = b.license
    LEFT JOIN (
        SELECT benchmark, group_concat(fullName, ', ') AS names
        FROM TargetSolvers JOIN SolverVariants v ON v.id = solverVariant GROUP BY benchmark
    ) t ON t.benchmark = b.id";

impl Catalog {
    pub fn each_description<E: From<Error>>(
        &self,
        benchmarks: &Benchmarks,
        mut visit: impl FnMut(usize, Description) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each("headers", DESCRIPTIONS, |row| {
            let Some(&Some(benchmark)) = row.int(0).and_then(|id| benchmarks.positions.get(&id)) else {
                return Ok(());
            };
            let count = |column| row.int(column).filter(|_| row.int(3) == Some(1));
            let description = Description {
                bytes: row.int(1),
                compressed_bytes: row.int(2),
                queries: row.int(3),
                status: row.text(4),
                category: row.text(5),
                license: row.text(6),
                generated_by: row.text(7),
                generated_on: row.text(8),
                generator: row.text(9),
                application: row.text(10),
                target_solver: row.text(11),
                description: row.text(12),
                assertions: count(13),
                declared_functions: count(14),
                declared_constants: count(15),
                declared_sorts: count(16),
                defined_functions: count(17),
                recursive_functions: count(18),
                defined_constants: count(19),
                defined_sorts: count(20),
                datatypes: count(21),
                text_depth: count(22),
            };
            visit(benchmark as usize, description)
        })
    }

    /// By their ids.
    pub fn symbols(&self) -> Result<HashMap<i64, String>> {
        let mut symbols = HashMap::default();
        self.each("symbols", "SELECT id, name FROM Symbols", |row| {
            symbols.extend(row.int(0).zip(row.text(1)));
            Ok::<_, Error>(())
        })?;
        Ok(symbols)
    }

    pub fn each_symbol_count<'s, E: From<Error>>(
        &self,
        benchmarks: &Benchmarks,
        symbols: &'s HashMap<i64, String>,
        mut visit: impl FnMut(usize, SymbolCount<'s>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each("symbol counts", "SELECT query, symbol, count FROM SymbolCounts", |row| {
            let Subject::Chosen(query) = benchmarks.subject(row.int(0)) else { return Ok(()) };
            let Some((symbol, count)) = row.int(1).and_then(|id| symbols.get(&id)).zip(row.int(2)) else {
                return Ok(());
            };
            visit(query.benchmark as usize, SymbolCount { query: query.number.into(), symbol, count })
        })
    }

    pub fn each_rating<'s, E: From<Error>>(
        &self,
        benchmarks: &Benchmarks,
        evaluations: &'s Evaluations,
        mut visit: impl FnMut(usize, Rating<'s>) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT query, evaluation, rating, consideredSolvers, successfulSolvers FROM Ratings";
        self.each("ratings", sql, |row| {
            let Subject::Chosen(query) = benchmarks.subject(row.int(0)) else { return Ok(()) };
            let Some(&Some(position)) = row.int(1).and_then(|id| evaluations.positions.get(&id)) else {
                return Ok(());
            };
            let rating = Rating {
                evaluation: &evaluations.all[position].evaluation,
                rating: row.amount(2),
                considered_solvers: row.int(3),
                successful_solvers: row.int(4),
            };
            visit(query.benchmark as usize, rating)
        })
    }
}
