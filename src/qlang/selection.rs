//! Some rows of `instances`, as the parts of an SQL query.

use indexmap::IndexSet;

/// The rows of `instances i` for which both the scope and the condition hold.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    /// Each is a subquery with at most one row for each value of the column that it is joined on.
    joins: IndexSet<(String, &'static str)>,
    /// How many of the joins the scope needs.
    scope_joins: usize,
    /// What a count is out of.
    pub(super) scope: Vec<String>,
    pub(super) condition: Vec<String>,
    /// The condition asks about facts, which an unreadable file does not have.
    pub(super) needs_facts: bool,
}

fn all<'a>(conjuncts: impl IntoIterator<Item = &'a String>) -> String {
    let conjuncts: Vec<&str> = conjuncts.into_iter().map(String::as_str).collect();
    if conjuncts.is_empty() { "true".into() } else { conjuncts.join("\n  AND ") }
}

impl Selection {
    /// Joins `subquery` on `key`, and returns its alias. Its columns are NULL where it has no row.
    pub(crate) fn join(&mut self, subquery: String, key: &'static str) -> String {
        format!("j{}", self.joins.insert_full((subquery, key)).0 + 1)
    }

    fn from(&self) -> String {
        let join = |((subquery, key), number)| {
            format!("\nLEFT JOIN ({subquery}) j{number} ON j{number}.{key} = i.{key}")
        };
        format!(
            "FROM instances i{}",
            self.joins.iter().map(|(subquery, key)| (subquery, key)).zip(1..).map(join).collect::<String>()
        )
    }

    fn matches(&self) -> String {
        let readable = self.needs_facts.then(|| "i.error IS NULL".to_owned());
        all(readable.iter().chain(&self.condition))
    }

    /// A query for `columns` of the selected rows.
    pub(crate) fn sql(&self, columns: &str) -> String {
        format!(
            "SELECT {columns}\n{}\nWHERE {}",
            self.from(),
            all(self.scope.iter().chain([&self.matches()]))
        )
    }

    /// A query for `benchmark`, `matching`, `instances` and `unreadable` of each set in the scope.
    pub(crate) fn tally(&self) -> String {
        let unreadable = if self.needs_facts { "count(i.error)" } else { "0" };
        format!(
            "SELECT i.benchmark, count(*) FILTER (WHERE {}) AS matching,\n  count(*) - {unreadable} AS instances, {unreadable} AS unreadable\n{}\nWHERE {}\nGROUP BY i.benchmark ORDER BY i.benchmark",
            self.matches(),
            self.from(),
            all(&self.scope)
        )
    }

    /// A query for `columns` of the readable rows in the scope, and for whether each `matches`.
    /// Those are left out for which a missing result leaves that open.
    pub(crate) fn labelled(&self, columns: &str) -> String {
        let rows = format!("SELECT ({}) AS matches, {columns}\n{}", all(&self.condition), self.from());
        format!(
            "SELECT * FROM ({rows}\nWHERE i.error IS NULL AND {}) WHERE matches IS NOT NULL",
            all(&self.scope)
        )
    }

    /// Whether the formula is in `formulas`, a table with an optional `WHERE`.
    pub(super) fn among(&mut self, formulas: &str) -> String {
        format!(
            "({}.formula IS NOT NULL)",
            self.join(format!("SELECT DISTINCT formula FROM {formulas}"), "formula")
        )
    }

    /// The same without the unreadable files.
    pub(crate) fn readable(&self) -> Selection {
        Selection { needs_facts: true, ..self.clone() }
    }

    pub(super) fn and(&self, condition: String) -> Selection {
        let mut narrower = self.readable();
        narrower.condition.push(condition);
        narrower
    }

    /// Takes one instance from each track in turn, each track in an order that only the seed and the names decide.
    pub(super) fn sample(&mut self, size: u64, seed: u64) {
        let lot = format!("md5('{seed}:' || i.name)");
        let drawn = self.sql(&format!("i.name, {lot} AS lot, row_number() OVER (PARTITION BY i.benchmark, i.track ORDER BY {lot}) AS turn"));
        self.keep(format!("SELECT name FROM ({drawn}) ORDER BY turn, lot LIMIT {size}"));
    }

    pub(super) fn limit(&mut self, size: u64) {
        self.keep(format!("{} ORDER BY i.name LIMIT {size}", self.sql("i.name")));
    }

    /// Narrows to the rows that `names` gives. It has done the work of the joins so far, and keeping
    /// those would double the query at each step.
    fn keep(&mut self, names: String) {
        if self.condition.is_empty() {
            *self = Selection::default();
            self.scope = vec![format!("{}.name IS NOT NULL", self.join(names, "name"))];
            self.close_scope();
        } else {
            self.joins.truncate(self.scope_joins);
            self.condition = vec![format!("{}.name IS NOT NULL", self.join(names, "name"))];
        }
    }

    pub(super) fn close_scope(&mut self) {
        self.scope_joins = self.joins.len();
    }
}
