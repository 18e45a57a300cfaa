//! Three views of the solvers on a selection: their scores, two of them side by side, and their disputes.

use askama::Template;
use results::Scoring;

use super::instances::place_fields;
use super::{Page, figures, remarks, solver_names};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::filter;
use crate::serve::form::{Field, Form};
use crate::serve::links::{self, address, changed, kept, word};
use crate::serve::message::{Refusal, Reply, Request};

use crate::{Database, Instances, Queries, QueryOptions, Response, Result};

const VIEWS: [(&str, &str); 3] =
    [("Scores", "solvers"), ("Side by side", "compare"), ("Disputes and wrong answers", "disputes")];
const GROUPS: [&str; 4] = ["benchmark", "logic", "division", "family"];
const MODES: [(&str, Queries); 4] = [
    ("plain", Queries::All),
    ("first", Queries::First),
    ("incremental", Queries::Incremental),
    ("separate", Queries::Separate),
];

/// A list of instances has at most this many rows.
const MOST_ROWS: usize = 100;

struct View<'a> {
    database: &'a Database,
    request: &'a Request,
    instances: Instances,
    options: QueryOptions,
}

impl View<'_> {
    fn extract(&self, extractor: &str, arguments: &[&str], by: &[&str]) -> Result<Response> {
        self.database.answer(&self.instances.query(Wanted::Extract(extractor, arguments, by))?, &self.options)
    }

    fn scores(&self) -> Result<Vec<Section>> {
        let kind = self.request.get("score");
        let by = self.request.get("by");
        let (scores, cactus) = rayon::join(
            || self.extract("Scores", kind.as_slice(), by.as_slice()),
            || self.extract("CactusPlot", &[], by.as_slice()),
        );
        let (scores, cactus) =
            (scores?, cactus.map_or_else(|why| vec![Block::Warning(why.to_string())], plot_blocks));
        let mut blocks = remarks(&scores);
        blocks.extend(scores.rows.map(|rows| Table::of(&rows.into_batch()?)).transpose()?.map(Block::Table));
        Ok(vec![Section::new("", blocks), Section::new("Cactus plot", cactus)])
    }

    fn side_by_side(&self, pair: [&str; 2]) -> Result<Vec<Section>> {
        let (diff, scatter) = rayon::join(
            || self.extract("Diff", &pair, &["family"]),
            || self.extract("ScatterPlot", &pair, &[]),
        );
        let mut diff = diff?;
        let mut blocks =
            Vec::from_iter(diff.caption.iter().flat_map(|caption| caption.lines()).map(Block::words));
        blocks.extend(remarks(&diff));
        let changes = diff.details.take().filter(|changes| changes.num_rows() > 0);
        let mut families = Table::of(&diff.into_batch()?)?;
        for family in families.rows.iter_mut().map(|row| &mut row[0]) {
            family.address = Some(changed("compare", self.request, &[("family", &family.text)]));
        }

        let changes = changes.map(|changes| first_rows(&changes, None)).transpose()?.unwrap_or_default();
        Ok(vec![
            Section::new("", blocks),
            Section::new("Times", figures(&scatter?)),
            Section::new("By family", [Block::Table(families)]),
            Section::new("Changes", changes),
        ])
    }

    fn disputes(&self) -> Result<Vec<Section>> {
        let solvers = &self.options.solving.solvers;
        let about_each = |function: &str| {
            Vec::from_iter(solvers.iter().map(|solver| format!("{function}({})", word(solver))))
        };
        let solvers: Vec<&str> = solvers.iter().map(String::as_str).collect();
        // The list of instances has no choice of solvers, so the condition of a link must name them.
        let section = |title, condition: &str, linked: &str, nothing| -> Result<Section> {
            let rows = self
                .database
                .answer(&self.instances.narrowed(condition).query(Wanted::Results(&solvers))?, &self.options)?
                .into_batch()?;
            if rows.num_rows() == 0 {
                return Ok(Section::new(title, [Block::words(nothing)]));
            }
            let link = address("instances", kept(self.request, &["solver"]).chain([("where", linked)]));
            Ok(Section::new(title, first_rows(&rows, Some(link))?))
        };
        let any_is_wrong = about_each("isWrong").join(" Or ");
        let (disputes, wrong) = rayon::join(
            || section("Disputes", "isDisputed", "isDisputed", "No two solvers disagree on these instances."),
            || {
                section(
                    "Wrong answers",
                    "hasWrongAnswer",
                    &any_is_wrong,
                    "No answer contradicts its verdict.",
                )
            },
        );
        Ok(vec![disputes?, wrong?])
    }
}

fn plot_blocks(plot: Response) -> Vec<Block> {
    let mut blocks: Vec<Block> = figures(&plot).collect();
    if blocks.is_empty() {
        blocks.push(Block::words(
            "No instance has results of all these solvers. Choose fewer, or group by logic.",
        ));
    }
    blocks
}

/// `all` is the address of the whole list.
fn first_rows(rows: &datafusion::arrow::array::RecordBatch, all: Option<String>) -> Result<Vec<Block>> {
    let table = links::with_instances(Table::of(&rows.slice(0, rows.num_rows().min(MOST_ROWS)))?);

    let remark =
        (rows.num_rows() > MOST_ROWS).then(|| Item::text(format!("These are the first {MOST_ROWS}.")));
    let link = all.map(|all| Item::text("Show them in the list of instances").to(all));
    Ok(vec![Block::Table(table), Block::Paragraph(remark.into_iter().chain(link).collect())])
}

pub(crate) fn solvers(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let (mode, queries) =
        MODES.into_iter().find(|(name, _)| request.get("mode") == Some(name)).unwrap_or(MODES[0]);
    let (revision, stored) = (database.revision()?, solver_names(database, mode)?);
    let pair = [("old", 0), ("new", 1)]
        .map(|(name, position)| request.get(name).or(stored.get(position).map(String::as_str)));
    let chosen: Vec<String> = request.all("solver").map(String::from).collect();
    let mut fields = place_fields(database, request)?;
    let conditions = Vec::from_iter(
        request
            .all("where")
            .map(|own| if request.all("where").count() > 1 { format!("({own})") } else { own.into() }),
    );
    fields.push(Field::Text {
        label: "Condition",
        name: "where",
        value: conditions.join(" And "),
        example: "hasRegex",
    });
    fields.extend(request.get("search").map(|_| Field::text(request, "Name", "search", "")));
    fields.push(Field::choice("Runs", "mode", Some(mode), None, MODES.map(|(name, _)| name)));
    let checks = Field::Checks {
        name: "solver",
        options: stored.iter().map(|own| (own.clone(), chosen.is_empty() || chosen.contains(own))).collect(),
    };
    match request.path.as_str() {
        "solvers" => fields.extend([
            Field::choice("Score", "score", request.get("score"), None, Scoring::ALL),
            Field::choice("By", "by", request.get("by"), Some("nothing"), GROUPS),
            checks,
        ]),
        "compare" => fields.extend([
            Field::choice("Old", "old", pair[0], None, &stored),
            Field::choice("New", "new", pair[1], None, &stored),
        ]),
        _ => fields.push(checks),
    }
    let tabs =
        VIEWS.map(|(shown, path)| (Item::text(shown).to(changed(path, request, &[])), path == request.path));
    let form = Form { action: &request.path, tabs: tabs.into(), fields }.render()?;

    let mut options =
        QueryOptions { link: Some(links::instance), title: Some(String::new()), ..QueryOptions::default() };
    (options.solving.solvers, options.solving.queries) =
        (if chosen.is_empty() { stored.clone() } else { chosen }, queries);
    let view = View { database, request, instances: filter::instances(request), options };
    let advice = |text: &str| Ok(vec![Section::new("", [Block::words(text)])]);
    let sections = match (request.path.as_str(), pair) {
        _ if stored.is_empty() => advice(
            "There are no such runs yet. `smtquery solve` runs solvers, and `smtquery import` brings results from elsewhere.",
        ),
        ("solvers", _) => view.scores(),
        ("compare", [Some(old), Some(new)]) => view.side_by_side([old, new]),
        ("compare", _) => advice("Only one solver has results."),
        _ => view.disputes(),
    };
    Page { tab: "Solvers", title: "Solvers", revision: Some(revision), form, ..Page::default() }
        .reply_with(sections)
}
