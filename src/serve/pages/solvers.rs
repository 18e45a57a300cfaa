//! The views of the solvers on a selection: their scores, two of them side by side, their disputes, and the trend of one.

use askama::Template;
use indexmap::{IndexMap, IndexSet};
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
use crate::{Database, Error, Instances, QueryOptions, Response, Result, SolverOptions};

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
            View { database, request, instances: filter::instances(request)?, options, present: Vec::new() };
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

    /// The command that prints what [`View::extract`] gives.
    fn command(&self, extractor: &str, arguments: &[&str], by: &[&str]) -> Result<Block> {
        let query = self.instances.query(Wanted::Extract(extractor, arguments, by))?;
        Ok(Block::Code(filter::qlang_command(self.database, self.request, &query.text, &self.options)))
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

    /// The solvers with results here. One that has several builds is followed by them.
    fn comparable(&self) -> Result<Vec<String>> {
        let builds = self.database.builds()?;
        let mut names = Vec::new();
        for Grouped { solver, .. } in &self.present {
            let own = Vec::from_iter(builds.iter().filter(|build| build.solver == *solver && build.runs > 0));
            names.push(solver.clone());
            names.extend(own.iter().filter(|_| own.len() > 1).map(|build| build.build.clone()));
        }
        Ok(names)
    }

    /// The pairs to try: what is left here of the visitor's choice, then two solvers of one group, then two builds.
    fn pairs<'n>(&'n self, comparable: &'n [String]) -> Vec<[&'n str; 2]> {
        let here =
            |name: &str| comparable.iter().map(String::as_str).find(|known| known.eq_ignore_ascii_case(name));
        let [old, new] = ["old", "new"].map(|name| self.request.get(name).and_then(here));
        let chosen = self.options.solving.solvers.iter().filter_map(|name| here(name));
        let others = chosen.chain(self.present.iter().map(|present| present.solver.as_str()));
        let old = old.or_else(|| others.clone().find(|&name| Some(name) != new));
        let new = new.filter(|_| new != old).or_else(|| others.clone().find(|&name| Some(name) != old));
        let in_one_group = self.present.windows(2).filter(|pair| pair[0].group == pair[1].group);
        let is_build = |name: &String| self.present.iter().all(|present| present.solver != *name);
        let builds = comparable.windows(2).rev().filter(|pair| pair.iter().all(is_build));
        (old.zip(new).map(Into::into).into_iter())
            .chain(in_one_group.take(1).map(|pair| [pair[0].solver.as_str(), &pair[1].solver]))
            .chain(builds.take(1).map(|pair| [pair[0].as_str(), &pair[1]]))
            .collect()
    }

    /// The fields and the sections for the first pair that shares an instance.
    fn comparison(&self) -> Result<(Vec<Field>, Result<Vec<Section>>)> {
        let comparable = self.comparable()?;
        let mut passed_over = IndexSet::new();
        let mut fields = Vec::new();
        for pair @ [old, new] in self.pairs(&comparable) {
            fields = [("Old", "old", old), ("New", "new", new)]
                .map(|(label, name, value)| Field::choice(label, name, Some(value), None, &comparable))
                .into();
            match self.side_by_side(pair) {
                Err(Error::NoCommonInstance(..)) => {
                    passed_over.insert(format!("No instance here has results of both {old} and {new}."));
                }
                sections => {
                    let why = Section::new("", passed_over.into_iter().map(Block::Warning));
                    return Ok((
                        fields,
                        sections.map(|sections| [why].into_iter().chain(sections).collect()),
                    ));
                }
            }
        }
        Ok((
            fields,
            Ok(advice(passed_over.first().map_or("Only one solver has results here.", String::as_str))),
        ))
    }

    /// The solvers that have several builds or origins, by the name that they share. The one with most comes first.
    fn with_builds(&self) -> Result<Vec<String>> {
        let mut counts: IndexMap<String, usize> = IndexMap::new();
        for build in self.database.builds()?.iter().filter(|build| build.runs > 0) {
            *counts.entry(build.solver.split('@').next().unwrap_or_default().into()).or_default() += 1;
        }
        counts.retain(|_, count| *count > 1);
        counts.sort_by(|a, of_a, b, of_b| of_b.cmp(of_a).then(a.cmp(b)));
        Ok(counts.into_keys().collect())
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
        let mut blocks = vec![self.command("Scores", kind.as_slice(), by.as_slice())?];
        blocks.extend(remarks(&scores));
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
            Section::new(
                "By family",
                [self.command("Diff", &pair, &["family"])?, Block::Table(in_seconds(families))],
            ),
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
            remarks(&trend)
                .into_iter()
                .chain([self.command("Trend", &[solver], &[])?, Block::Table(table)])
                .chain(figures(&trend)),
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
            "compare" => self.comparison()?,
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
    let mut joined = Instances::default();
    let is_well_formed = filter::conditions(request).all(|condition| joined.add_condition(condition).is_ok());
    let condition = joined.condition.filter(|_| is_well_formed);
    fields.push(Field::Text {
        label: "Condition",
        name: "where",
        value: condition.unwrap_or_else(|| Vec::from_iter(filter::conditions(request)).join(" And ")),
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
