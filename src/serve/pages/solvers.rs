//! The views of the solvers on a selection: their scores, two of them side by side, their disputes, and the trend of one.

use askama::Template;
use results::Scoring;

use super::disputes::disputes;
use super::instances::place_fields;
use super::{Page, chip, cut, duration, figures, instances_in_words, remarks, solver_names};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::filter;
use crate::serve::form::{Field, Form};
use crate::serve::links::{self, address, changed, kept};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::rows_of;
use crate::{Database, Instances, QueryOptions, Response, Result, SolverOptions};

const VIEWS: [(&str, &str); 4] = [
    ("Scores", "solvers"),
    ("Side by side", "compare"),
    ("Disputes and wrong answers", "disputes"),
    ("Trend", "trend"),
];
const GROUPS: [&str; 4] = ["benchmark", "logic", "division", "family"];
const MOST_CHANGES: usize = 100;

rows::row! {
    /// A row of `SolverGroups`.
    struct Grouped {
        group: i64,
        solver: String,
        instances: i64,
        time_limit: Option<f64>,
    }
}

struct View<'a> {
    database: &'a Database,
    request: &'a Request,
    instances: Instances,
    options: QueryOptions,
    /// The solvers that have results on the instances.
    present: Vec<Grouped>,
}

impl<'a> View<'a> {
    /// Where the visitor has chosen no solver with results here, it has the largest group, or for disputes all.
    fn new(database: &'a Database, request: &'a Request) -> Result<Self> {
        let options = QueryOptions { title: Some(String::new()), ..filter::options(request)? };
        let mut view =
            View { database, request, instances: filter::instances(request), options, present: Vec::new() };
        let of_all = QueryOptions {
            solving: SolverOptions { solvers: Vec::new(), ..view.options.solving.clone() },
            ..view.options.clone()
        };
        let groups =
            database.answer(&view.instances.query(Wanted::Extract("SolverGroups", &[], &[]))?, &of_all)?;
        view.present = rows_of(&groups.into_batch()?)?;
        let chosen = &mut view.options.solving.solvers;
        chosen.retain(|name| view.present.iter().any(|present| present.solver.eq_ignore_ascii_case(name)));
        if chosen.is_empty() {
            let shown =
                view.present.iter().filter(|present| present.group == 1 || request.path == "disputes");
            chosen.extend(shown.map(|present| present.solver.clone()));
        }
        Ok(view)
    }

    fn extract(&self, extractor: &str, arguments: &[&str], by: &[&str]) -> Result<Response> {
        self.database.answer(&self.instances.query(Wanted::Extract(extractor, arguments, by))?, &self.options)
    }

    /// A link to each group of solvers, if there are several.
    fn groups(&self) -> Option<Block> {
        let groups: Vec<&[Grouped]> = self.present.chunk_by(|a, b| a.group == b.group).collect();
        let link = |group: &&[Grouped]| {
            let names = group.iter().map(|member| member.solver.as_str());
            let who = if group.len() > 2 {
                format!("{} solvers", group.len())
            } else {
                Vec::from_iter(names.clone()).join(" and ")
            };
            let limit =
                group[0].time_limit.map(|seconds| format!(", {}", duration(seconds))).unwrap_or_default();
            let others = kept(self.request, &["solver", "solvers", "old", "new"]);
            let link = address(&self.request.path, others.chain(names.clone().map(|name| ("solver", name))));
            let about = Some(Vec::from_iter(names).join(", "));
            Item {
                about,
                ..chip(format!("{who} on {}{limit}", instances_in_words(group[0].instances)), link)
            }
        };
        let label = Item::text("Solvers that share instances and a limit:").of_class("faint");
        (groups.len() > 1)
            .then(|| Block::Paragraph([label].into_iter().chain(groups.iter().map(link)).collect()))
    }

    /// Those of the parameters `old` and `new` if they have results here, or else the first of the chosen solvers.
    fn pair(&self) -> Option<[&str; 2]> {
        let present = || self.present.iter().map(|present| present.solver.as_str());
        let is_present =
            |name: &&str| present().any(|solver| name.to_lowercase().starts_with(&solver.to_lowercase()));
        let [old, new] = ["old", "new"].map(|name| self.request.get(name).filter(is_present));
        let others = || self.options.solving.solvers.iter().map(String::as_str).chain(present());
        let old = old.or_else(|| others().find(|&name| Some(name) != new))?;
        Some([old, new.or_else(|| others().find(|&name| name != old))?])
    }

    /// The solvers that have several builds or origins, by the name that they share.
    fn with_builds(&self) -> Result<Vec<String>> {
        let sql = "SELECT split_part(solver, '@', 1) AS name FROM builds WHERE runs > 0 GROUP BY 1 HAVING count(*) > 1 ORDER BY count(*) DESC, 1";
        Ok(super::texts(&self.database.sql(sql)?, "name"))
    }

    fn scores(&self) -> Result<Vec<Section>> {
        let kind = self.request.get("score");
        let by = self.request.get("by");
        let (scores, cactus) = rayon::join(
            || self.extract("Scores", kind.as_slice(), by.as_slice()),
            || self.extract("CactusPlot", &[], by.as_slice()),
        );
        let scores = scores?;
        let cactus = cactus
            .map_or_else(|why| vec![Block::Warning(why.to_string())], |plot| plot_blocks(plot, &scores));
        let mut blocks = remarks(&scores);
        blocks.extend(
            scores
                .rows
                .map(|rows| Table::of(&rows.into_batch()?))
                .transpose()?
                .map(in_seconds)
                .map(Block::Table),
        );
        Ok(vec![Section::new("", blocks), Section::new("Cactus plot", cactus)])
    }

    fn side_by_side(&self, pair: [&str; 2]) -> Result<Vec<Section>> {
        let (diff, scatter) = rayon::join(
            || self.extract("Diff", &pair, &["family"]),
            || self.extract("ScatterPlot", &pair, &[]),
        );
        let mut diff = diff?;
        let query = |extractor| {
            Ok::<_, crate::Error>(self.instances.query(Wanted::Extract(extractor, &pair, &[]))?.text)
        };
        let mut blocks =
            Vec::from_iter(diff.caption.iter().flat_map(|caption| caption.lines()).map(Block::words));
        blocks.extend(remarks(&diff));
        let mut changes = Vec::new();
        if let Some(rows) = diff.details.take().filter(|rows| rows.num_rows() > 0) {
            let all = links::with_results(
                "api/qlang",
                self.request,
                &[("q", &query("Changes")?), ("format", "csv")],
            );
            changes.push(Block::Paragraph(vec![chip(
                "What sets the losses apart?",
                links::query(self.request, &query("Why")?),
            )]));
            changes.push(Block::Table(in_seconds(links::with_instances(Table::of(
                &rows.slice(0, rows.num_rows().min(MOST_CHANGES)),
            )?))));
            changes.extend(cut(MOST_CHANGES, rows.num_rows(), "changes", [chip("All as CSV", all)]));
        }
        let mut families = Table::of(&diff.into_batch()?)?;
        for family in families.rows.iter_mut().map(|row| &mut row[0]) {
            family.address = Some(changed("compare", self.request, &[("family", &family.text)]));
        }
        Ok(vec![
            Section::new("", blocks),
            Section::new("Times", figures(&scatter?)),
            Section::new("By family", [Block::Table(in_seconds(families))]),
            Section::new("Changes", changes),
        ])
    }

    fn trend(&self, solver: &str) -> Result<Vec<Section>> {
        let mut trend = self.extract("Trend", &[solver], &[])?;
        let Some(rows) = trend.rows.take() else {
            return Ok(advice("No instance has results of all its builds. Choose a set that they share."));
        };
        let mut table = in_seconds(Table::of(&rows.into_batch()?)?);
        for position in 1..table.rows.len() {
            let [old, new] = [position - 1, position].map(|row| table.rows[row][0].text.clone());
            table.rows[position][0].address =
                Some(changed("compare", self.request, &[("old", &old), ("new", &new)]));
        }
        trend.diagnostics.retain(|diagnostic| !diagnostic.message.contains("trend.svg"));
        Ok(vec![Section::new(
            "",
            remarks(&trend).into_iter().chain([Block::Table(table)]).chain(figures(&trend)),
        )])
    }

    /// The fields that only this view has, and what it shows.
    fn fields_and_sections(&self) -> Result<(Vec<Field>, Result<Vec<Section>>)> {
        let request = self.request;
        let present = || self.present.iter().map(|present| &present.solver);
        let is_chosen = |solver: &String| {
            self.options.solving.solvers.iter().any(|name| name.eq_ignore_ascii_case(solver))
        };
        let checks = Field::Checks {
            name: "solver",
            options: present().map(|solver| (solver.clone(), is_chosen(solver))).collect(),
        };
        Ok(match request.path.as_str() {
            _ if self.present.is_empty() => {
                (Vec::new(), Ok(advice("No solver has such runs on these instances.")))
            }
            "solvers" => {
                let score = Field::choice("Score", "score", request.get("score"), None, Scoring::ALL);
                (
                    vec![
                        score,
                        Field::choice("By", "by", request.get("by"), Some("nothing"), GROUPS),
                        checks,
                    ],
                    self.scores(),
                )
            }
            "compare" => match self.pair() {
                Some(pair @ [old, new]) => {
                    let fields = [("Old", "old", old), ("New", "new", new)]
                        .map(|(label, name, value)| Field::choice(label, name, Some(value), None, present()));
                    (fields.into(), self.side_by_side(pair))
                }
                None => (Vec::new(), Ok(advice("Only one solver has results here."))),
            },
            "trend" => {
                let known = self.with_builds()?;
                match request.get("of").or(known.first().map(String::as_str)) {
                    Some(solver) => {
                        (vec![Field::choice("Solver", "of", Some(solver), None, &known)], self.trend(solver))
                    }
                    None => (Vec::new(), Ok(advice("No solver has results of several builds yet."))),
                }
            }
            _ => (vec![checks], disputes(self.database, request, &self.instances, &self.options)),
        })
    }
}

fn advice(text: &str) -> Vec<Section> {
    vec![Section::new("", [Block::words(text)])]
}

/// `table` with the unit in the title of each column of times.
fn in_seconds(mut table: Table) -> Table {
    let has_times =
        |title: &&mut Item| ["wall", "cpu"].contains(&title.text.as_str()) || title.text.starts_with("par2");
    table.header.iter_mut().filter(has_times).for_each(|title| title.text += " (s)");
    table
}

/// The plot, with what it says that the `scores` above it have not.
fn plot_blocks(mut plot: Response, scores: &Response) -> Vec<Block> {
    if plot.contents.is_empty() {
        return vec![Block::words(
            "No instance has results of all these solvers. Choose fewer, or group by logic.",
        )];
    }
    plot.diagnostics.retain(|diagnostic| !scores.diagnostics.contains(diagnostic));
    remarks(&plot).into_iter().chain(figures(&plot)).collect()
}

pub(crate) fn solvers(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let revision = Some(database.revision()?);
    let (fields, view) = rayon::join(|| place_fields(database, request), || View::new(database, request));
    let mut fields = fields?;
    let are_several = filter::conditions(request).count() > 1;
    let conditions = filter::conditions(request)
        .map(|condition| if are_several { format!("({condition})") } else { condition.into() });
    fields.push(Field::Text {
        label: "Condition",
        name: "where",
        value: Vec::from_iter(conditions).join(" And "),
        example: "hasRegex",
    });
    fields.extend(request.get("search").map(|_| Field::text(request, "Name", "search", "")));
    fields.extend(request.get("pattern").map(|_| Field::text(request, "Pattern", "pattern", "")));
    fields.extend(Field::of_runs(request));
    let sections = view.and_then(|view| {
        if view.present.is_empty() && solver_names(database, request)?.is_empty() {
            return Ok(advice("There are no such runs yet. `smtquery solve` runs solvers, and `smtquery import` brings results from elsewhere."));
        }
        let (fields_of_view, sections) = view.fields_and_sections()?;
        fields.extend(fields_of_view);
        let groups = Section::new("", view.groups().filter(|_| request.path != "trend"));
        Ok([groups].into_iter().chain(sections?).collect())
    });
    let tabs =
        VIEWS.map(|(shown, path)| (Item::text(shown).to(changed(path, request, &[])), path == request.path));
    let form = Form { action: &request.path, tabs: tabs.into(), fields }.render()?;
    Page { tab: "Solvers", title: "Solvers", revision, form, ..Page::default() }.reply_with(sections)
}
