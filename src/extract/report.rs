use super::groups::Key;
use super::picture::Panel;
use crate::response::Response;
use datafusion::arrow::array::RecordBatch;
use html_escape::encode_text;

use super::{
    Extractor, Job, Shows, cactus_plot, cdf_plot, histogram, matching_pie, results_table, scatter_plot,
};
use crate::engine::Predicate;
use crate::error::Result;
use crate::qlang::instance;
use crate::response::format::each_row;
use crate::store::{Columns, Kind, table_of};
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::ExprFunctionExt;
use datafusion::prelude::lit;
use plot::printable;
use progress::counted;

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Stored,
    ..Extractor::new(
        "Report",
        "One self-contained page, `report.html`, with the counts, the fragments, the solver tables and the plots",
        run).with_groups() };

/// These predicates hold for a formula that has no strings at all.
const VACUOUS_WITHOUT_STRINGS: [&str; 3] = ["is_quadratic", "is_upper_bounded", "is_positive"];

fn run(job: &Job) -> Result<Response> {
    let sets = job.set_counts()?;
    if sets.total().matching == 0 {
        return job.nothing();
    }
    let mut page =
        format!("<p><code>{}</code></p>\n<h2>Counts</h2>\n<p>{}</p>\n", escaped(job.query), sets.headline());
    page += &table(&sets.table(&job.grouping)?)?;
    if sets.total().matching < sets.total().instances {
        page += &figure(job, vec![(Key::default(), matching_pie::panel(sets.total()))])?;
    }
    page += "<h2>Fragments</h2>\n<p>How many of the matching instances have each property. The fragments of string logic count only instances with strings.</p>\n";
    page += &table(&fragments(job)?)?;
    page += "<h2>Sizes</h2>\n";
    for column in ["string_vars", "tree_nodes"] {
        page += &figure(job, histogram::panels(job, column)?)?;
    }
    page += "<h2>Solvers</h2>\n";
    page += &solvers(job)?;
    job.save("report.html", include_str!("report.html").replacen("<!-- body -->", &page, 1).as_bytes())
}

fn solvers(job: &Job) -> Result<String> {
    let groups = job.comparison_by_group()?;
    let Some((_, first)) = groups.first() else {
        return Ok("<p>No matching instance has results of all solvers. Run <code>smtquery solve</code>, or choose some with <code>--solvers</code>.</p>\n".into());
    };
    let limit = first.time_limit.map(|limit| format!(", under a limit of {limit}")).unwrap_or_default();
    let mut part = format!(
        "<p>On the {} where all of them have a result. Times are in seconds{limit}; <i>alone</i> counts the instances that no other solves.</p>\n",
        counted(groups.iter().map(|(_, group)| group.rows.len()).sum::<usize>(), "matching instance")
    );
    part += &table(&results_table::table(job, &groups)?)?;
    for panel in [cactus_plot::panel, cdf_plot::panel] {
        part += &figure(job, groups.iter().map(|(key, group)| (key.clone(), panel(group))).collect())?;
    }
    let mut ranking: Vec<usize> = (0..first.solvers.len()).collect();
    ranking.sort_by_key(|&solver| first.rows.iter().filter(|row| !row.outcomes[solver].is_solved()).count());
    if let ([best, second, ..], 1) = (&ranking[..], groups.len()) {
        part += &format!("<figure>{}</figure>\n", scatter_plot::picture(job, first, [*best, *second])?.svg());
    }
    Ok(part)
}

/// A row for each built-in predicate, a column for each set.
fn fragments(job: &Job) -> Result<RecordBatch> {
    let predicates: Vec<Predicate> = Predicate::embedded().collect();
    let fact = |name: &str| instance(&job.engine.built_in_column(name));
    let mut counts = Vec::new();
    for Predicate { name, .. } in &predicates {
        let holds = if VACUOUS_WITHOUT_STRINGS.contains(&name.as_str()) {
            fact(name).and(fact("has_strings"))
        } else {
            fact(name)
        };
        counts.push(count(lit(1)).filter(holds).build()?.alias(name));
    }
    let sets = job.selection.readable().rows()?.aggregate([instance("benchmark")], counts)?;
    let sets = job.engine.collect(sets.sort_by([instance("benchmark")])?)?;
    let names = (0..sets.num_rows()).filter_map(sets.texts("benchmark")).map(|set| (set, Kind::Int));
    let columns: Vec<(&str, Kind)> =
        [("predicate", Kind::Text), ("all sets", Kind::Int)].into_iter().chain(names).collect();
    let record = |predicate: &Predicate| {
        let counts: Vec<i64> = (0..sets.num_rows()).filter_map(sets.ints(&predicate.name)).collect();
        let cells = [counts.iter().sum::<i64>()].into_iter().chain(counts).map(serde_json::Value::from);
        [predicate.spellings()[0].into()].into_iter().chain(cells).collect::<serde_json::Value>()
    };
    table_of(&columns, predicates.iter().map(record))
}

fn escaped(text: &str) -> String {
    encode_text(&printable(&text.replace('\n', " "))).into()
}

fn figure(job: &Job, panels: Vec<(Key, Panel)>) -> Result<String> {
    Ok(if panels.is_empty() {
        String::new()
    } else {
        format!("<figure>{}</figure>\n", job.picture(panels)?.svg())
    })
}

fn table(batch: &RecordBatch) -> Result<String> {
    let row = |tag: &str, cells: &[String]| {
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect::<String>()
        )
    };
    let mut rows =
        row("th", &batch.schema().fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>());
    each_row(batch, |cells| {
        rows += &row("td", cells);
        Ok(())
    })?;
    Ok(format!("<div class=\"table\"><table>\n{rows}</table></div>\n"))
}
