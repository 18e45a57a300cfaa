use super::graph::{Graph, Vertex};
use super::picture::{GREY, Mark, shortened};
use super::{Extractor, Job};
use crate::error::Result;
use crate::progress::counted;
use crate::smtlib::Formula;
use crate::solve::Allowance;
use crate::solve::nielsen::{self, Fate, Sketch};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "ProofGraph",
    "The states through which `Nielsen` decides each instance, in `proofs/SET/TRACK/`. Only the first 40 states, and 3 equations of each, are drawn",
    run,
);

const MOST_STATES: usize = 40;
const MOST_EQUATIONS: usize = 3;

fn run(job: &mut Job) -> Result<()> {
    let (image, settings, progress) = (job.image, job.settings, job.progress);
    let draw = |formula: &Formula, name: &str| {
        let (answer, sketches, count) = nielsen::explore(
            &formula.clone().into_first_query(),
            MOST_STATES,
            &mut Allowance::new(settings, progress),
        );
        progress.go_on()?;
        if let (Err(reason), 0) = (&answer, count) {
            progress.note(&format!("{name} is left out: {reason}."));
            return Ok(Vec::new());
        }
        let answer = answer.map_or("unknown", |model| if model.is_some() { "sat" } else { "unsat" });
        let shown = if count > sketches.len() {
            format!(", the first {} shown", sketches.len())
        } else {
            String::new()
        };
        graph(&sketches).files(
            &format!("Nielsen: {answer} after {}{shown}", counted(count, "state")),
            name,
            image,
        )
    };
    job.save_each("proofs", draw, true)
}

fn graph(sketches: &[Sketch]) -> Graph {
    let mut graph = Graph { spacing: 26, ..Graph::default() };
    for (number, Sketch { parent, case, equations, fate }) in sketches.iter().enumerate() {
        let (kind, colour, remark) = match *fate {
            Fate::Open => ("open", Mark::nth(0).colour, None),
            Fate::Refuted(why) => ("no solution", Mark::nth(1).colour, Some(why.into())),
            Fate::Solved => ("solved", Mark::nth(2).colour, Some("solved".into())),
            Fate::Folded(first) => {
                ("seen before", Mark::nth(3).colour, Some(format!("same as #{}", first + 1)))
            }
            Fate::Abandoned => ("too large", GREY, Some("too large".into())),
        };
        let more = (equations.len() > MOST_EQUATIONS)
            .then(|| format!("+ {}", counted(equations.len() - MOST_EQUATIONS, "equation")));
        let equation = |sides: &[String; 2]| sides.each_ref().map(|side| shortened(side, 20)).join(" = ");
        let lines = [shortened(format!("#{} {case}", number + 1).trim(), 36)]
            .into_iter()
            .chain(equations.iter().take(MOST_EQUATIONS).map(equation))
            .chain(more)
            .chain(remark);
        let row = parent.map_or(0, |parent| graph.vertices[parent].row + 1);
        graph.vertices.push(Vertex::new(lines, colour, row));
        graph.edges.extend(parent.map(|parent| (parent, number)));
        graph.arrows.extend(if let Fate::Folded(first) = *fate { Some((number, first)) } else { None });
        graph.name_colour(kind.into(), colour);
    }
    graph.place_as_trees();
    graph
}
