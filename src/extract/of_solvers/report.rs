use askama::Template;
use datafusion::arrow::array::RecordBatch;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::ExprFunctionExt;
use datafusion::prelude::{ident, lit};
use wording::counted;

use super::{cactus_plot, cdf_plot, results_table, scatter_plot};
use crate::engine::Predicate;
use crate::error::Result;
use crate::extract::groups::{Grouping, Key};
use crate::extract::of_formulas::{histogram, matching_pie};
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::Comparison;
use crate::extract::{Extractor, Job, Need, Shows};
use crate::qlang::instance;
use crate::response::Response;
use crate::response::html::{Block, STYLE, Section, Table};
use crate::store::{Columns, NewTable};

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Stored,
    needs_shared_instances: true,
 needs: &[Need::Results],
    ..Extractor::new(
        "Report",
        "One self-contained page, `report.html`, with the counts, the fragments, the solver tables and the plots",
        run).with_groups() };

/// These predicates hold for a formula that has no strings at all.
const VACUOUS_WITHOUT_STRINGS: [&str; 3] = ["is_quadratic", "is_upper_bounded", "is_positive"];

/// With more groups than this, the page has their tables but no panel for each.
const MOST_PANELS: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct Report {
    sections: Vec<Section>,
}

fn table(batch: &RecordBatch) -> Result<Block> {
    Table::of(batch).map(Block::Table)
}

fn figure(job: &Job, panels: Vec<(Key, Panel)>) -> Result<Option<Block>> {
    (1..=MOST_PANELS)
        .contains(&panels.len())
        .then(|| Ok(Block::Figure(job.picture(panels)?.svg())))
        .transpose()
}

fn run(job: &Job) -> Result<Response> {
    let sets = job.set_counts()?;
    let total = sets.total();
    if total.matching == 0 {
        return job.nothing();
    }
    let mut counts = vec![Block::words(sets.headline()), table(&sets.table(job.grouping)?)?];
    counts.extend(job.remarks_on(total)?.into_iter().map(Block::Warning));
    if total.matching < total.instances {
        counts.extend(figure(job, vec![(Key::default(), matching_pie::panel(total)?.0)])?);
    }
    let (fragments, has_strings) = fragments(job)?;
    let mut sizes = Vec::new();
    for column in ["string_vars", "tree_nodes"].into_iter().skip(usize::from(!has_strings)) {
        // One bar says no more than a number would.
        let panels = histogram::panels(job, column)?.into_iter().filter(|(_, (_, bars))| bars.num_rows() > 1);
        sizes.extend(figure(job, panels.map(|(key, (panel, _))| (key, panel)).collect())?);
    }
    let sections = vec![
        Section::new("", [Block::Code(job.query.text.clone())]),
        Section::new("Counts", counts),
        Section::new("Fragments", fragments),
        Section::new("Sizes", sizes),
        Section::new("Solvers", solvers(job)?),
    ];
    job.save("report.html", Report { sections }.render()?.as_bytes())
}

fn solvers(job: &Job) -> Result<Vec<Block>> {
    let groups = job.comparison_by_group()?;
    let Some((_, first)) = groups.first() else {
        let advice = "No matching instance has results of all solvers. Run `smtquery solve`, or choose some with --solvers.";
        return Ok(Vec::from_iter((!job.solvers.is_empty()).then(|| Block::words(advice))));
    };
    let limit = first.limits.seconds.map(|limit| format!(", under a limit of {limit}")).unwrap_or_default();
    let instances =
        counted(groups.iter().map(|(_, group)| group.rows.len()).sum::<usize>(), "matching instance");
    let about = format!(
        "On the {instances} where all of them have a result. Times are in seconds{limit}; “alone” counts the instances that no other solves.{}",
        first.limits.others_in_words()
    );
    let mut blocks = vec![Block::words(about), table(&results_table::table(job, job.grouping, &groups)?)?];
    for panel in [cactus_plot::panel, cdf_plot::panel] {
        let panels = groups.iter().map(|(key, group)| Ok((key.clone(), panel(group)?.0)));
        blocks.extend(figure(job, panels.collect::<Result<_>>()?)?);
    }
    if job.grouping.is_empty() {
        blocks.extend(best_two(job, first)?);
        let by_set = Comparison::read(
            job.engine,
            job.selection,
            job.contest(),
            &Grouping::by_set(),
            &job.progress.muted(),
        )?;
        let by_set = by_set.common_by_group(&job.progress.muted());
        blocks.extend(
            (by_set.len() > 1)
                .then(|| table(&results_table::table(job, &Grouping::by_set(), &by_set)?))
                .transpose()?,
        );
    }
    Ok(blocks)
}

/// The scatter plot of the two solvers that solve most.
fn best_two(job: &Job, comparison: &Comparison) -> Result<Option<Block>> {
    let mut ranking: Vec<usize> = (0..comparison.solvers.len()).collect();
    ranking.sort_by_key(|&solver| {
        comparison.rows.iter().filter(|row| !row.outcomes[solver].is_solved()).count()
    });
    ranking
        .first_chunk()
        .map(|&pair| Ok(Block::Figure(scatter_plot::picture(job, comparison, pair)?.svg())))
        .transpose()
}

/// A row for each built-in predicate that some instance has, and a column for each group. Also says whether any
/// instance has strings.
fn fragments(job: &Job) -> Result<(Vec<Block>, bool)> {
    let predicates = Vec::from_iter(Predicate::embedded());
    let grouping = job.grouping.or_sets();
    let fact = |name: &str| instance(&job.engine.built_in_column(name));
    let mut counts = Vec::new();
    for Predicate { name, .. } in &predicates {
        let is_vacuous = VACUOUS_WITHOUT_STRINGS.contains(&name.as_str());
        let holds = if is_vacuous { fact(name).and(fact("has_strings")) } else { fact(name) };
        counts.push(count(lit(1)).filter(holds).build()?.alias(name));
    }
    let keys: Vec<_> = grouping.columns().map(|key| ident(key.schema_name().to_string())).collect();
    let groups = job.selection.with_content().rows()?.aggregate(grouping.columns(), counts)?.sort_by(keys)?;
    let groups = job.engine.collect(groups)?;
    let counts_of = |name: &str| Vec::from_iter((0..groups.num_rows()).filter_map(groups.ints(name)));
    let mut shown = Vec::from_iter(
        predicates.iter().map(|predicate| (predicate.spellings()[0], counts_of(&predicate.name))),
    );
    shown.retain(|(_, counts)| counts.iter().any(|&count| count > 0));
    let mut columns = NewTable::default()
        .column("predicate", shown.iter().map(|&(name, _)| name))
        .column("all", shown.iter().map(|(_, counts)| counts.iter().sum::<i64>()));
    for group in (0..groups.num_rows()).filter(|_| groups.num_rows() > 1) {
        let label = grouping.key(&groups, group).label();
        columns = columns.column(&label, shown.iter().map(|(_, counts)| counts[group]));
    }
    let rows = columns.finish()?;

    let about = "How many of the matching instances have each property, if any has it. The fragments of string logic count only instances with strings.";
    let blocks = if rows.num_rows() == 0 { Vec::new() } else { vec![Block::words(about), table(&rows)?] };
    Ok((blocks, counts_of("has_strings").iter().any(|&count| count > 0)))
}
