use plot::{GREY, Graph, Mark, Vertex, shortened};
use results::Answer;
use search::nielsen;
use search::nielsen::ShownState;
use smtlib::Formula;
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job, Need};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "ProofGraph",
    "The states through which `Nielsen` decides each instance, in `proofs/SET/TRACK/`. Only the first 40 states, and 3 equations of each, are drawn",
    run,
).needing(&[Need::Solvers]);

const MOST_STATES: usize = 40;
const MOST_EQUATIONS: usize = 3;

fn run(job: &Job) -> Result<Response> {
    let style = &job.style;
    let settings = job.lab()?.run_options;
    let progress = job.progress;
    let draw = |formula: &Formula, name: &str| {
        let (answer, states, count) = nielsen::explore(
            &formula.clone().into_first_query(),
            MOST_STATES,
            &mut settings.allowance(progress),
        );
        progress.go_on()?;
        if let (Err(reason), 0) = (&answer, count) {
            progress.note(&format!("{name} is left out: {reason}."));
            return Ok(Vec::new());
        }
        let answer =
            answer.map_or(Answer::Unknown, |model| if model.is_some() { Answer::Sat } else { Answer::Unsat });
        let shown =
            if count > states.len() { format!(", the first {} shown", states.len()) } else { String::new() };
        style.files_of(
            &graph(&states),
            &format!("Nielsen: {answer} after {}{shown}", counted(count, "state")),
            name,
        )
    };
    job.save_each("proofs", draw, true)
}

fn graph(states: &[ShownState]) -> Graph {
    let mut graph = Graph { spacing: 26, ..Graph::default() };
    for (number, ShownState { parent, case, equations, fate }) in states.iter().enumerate() {
        let (kind, colour, remark) = match *fate {
            nielsen::Fate::Open => ("open", Mark::nth(0).colour, None),
            nielsen::Fate::Refuted(why) => ("no solution", Mark::nth(1).colour, Some(why.into())),
            nielsen::Fate::Solved => ("solved", Mark::nth(2).colour, Some("solved".into())),
            nielsen::Fate::Folded(first) => {
                ("seen before", Mark::nth(3).colour, Some(format!("same as #{}", first + 1)))
            }
            nielsen::Fate::Abandoned => ("too large", GREY, Some("too large".into())),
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
        graph.arrows.extend(if let nielsen::Fate::Folded(first) = *fate {
            Some((number, first))
        } else {
            None
        });
        graph.name_colour(kind.into(), colour);
    }
    graph.place_as_trees();
    graph
}
