//! Proves that a program which rewrites strings never returns `false`, or finds an input on which it does.
//!
//! The method is that of Antonina Nepeivoda's talk "Verifying String Replacing Procedures by Supercompilation"
//! (2019). [`prove`] runs the program on an unknown input and folds the tree of its cases into a finite [`Graph`].
//! If the graph has no `false`, the program is safe. The graph may allow more than the program does, so a
//! counterexample comes from a search that never generalises, and the interpreter confirms it.

mod budget;
mod configuration;
mod constraints;
mod counterexample;
mod generalise;
mod graph;
mod interpreter;
mod matching;
mod narrowing;
mod parser;
mod program;
mod residual;
mod unrolling;
mod word;

pub use budget::{Budget, Stop};
use counterexample::Search;
use generalise::Candidates;
pub use graph::Graph;
pub use interpreter::{Ending, Run};
pub use parser::{Fault, read_literal};
pub use program::Program;
pub use residual::{Shown, ShownKind};
pub use unrolling::Unrolling;
pub use word::literal;

/// The work for each graph, and for the first search after it. A unit is about one item read or copied.
const WORK_OF_A_ROUND: u64 = 300_000_000;
const WORK_OF_A_SHORT_SEARCH: u64 = 30_000_000;

/// Whether some input makes a program return `false`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Safe,
    /// The program returns `false` on `input`, in so many steps.
    Unsafe {
        input: Vec<u32>,
        steps: usize,
    },
    /// With the reason.
    Unknown(String),
}

pub struct Proof {
    pub verdict: Verdict,
    /// The last graph that was finished.
    pub graph: Option<Graph>,
}

/// Decides whether `program` is safe. The only error is [`Stop::Interrupted`].
pub fn prove(program: &Program, budget: &Budget) -> Result<Proof, Stop> {
    let mut graph = None;
    let verdict = match decide(program, budget, &mut graph) {
        Ok(verdict) => verdict,
        Err(Stop::Interrupted) => return Err(Stop::Interrupted),
        Err(_) if !has_false(program) => Verdict::Safe,
        Err(stop) if graph.is_some() => Verdict::Unknown(format!(
            "`false` is reachable after generalisation, and no input was found that leads there: {stop}"
        )),
        Err(stop) => Verdict::Unknown(format!("neither a proof nor a counterexample was found: {stop}")),
    };
    Ok(Proof { verdict, graph })
}

/// The same where nobody looks at the graph. A program that has no `false` then needs none.
pub fn prove_without_graph(program: &Program, budget: &Budget) -> Result<Proof, Stop> {
    if has_false(program) {
        prove(program, budget)
    } else {
        Ok(Proof { verdict: Verdict::Safe, graph: None })
    }
}

fn has_false(program: &Program) -> bool {
    program.rules().any(|rule| rule.result.contains(&word::Item::Truth(false)))
}

/// Each round lets generalisation keep more of the constraints, and then searches on for a counterexample.
fn decide(program: &Program, budget: &Budget, last: &mut Option<Graph>) -> Result<Verdict, Stop> {
    let mut search = Search::new(program);
    for candidates in Candidates::rounds(program) {
        // Then the graph is only there to be shown, and not worth much work.
        if !has_false(program) {
            *last = budget.within(WORK_OF_A_SHORT_SEARCH, || Graph::of(program, &candidates, budget))?;
            return Ok(Verdict::Safe);
        }
        if let Some(graph) = budget.within(WORK_OF_A_ROUND, || Graph::of(program, &candidates, budget))?
            && !last.insert(graph).reaches_false()
        {
            return Ok(Verdict::Safe);
        }
        if let Some(verdict) = budget.within(WORK_OF_A_SHORT_SEARCH, || search.go_on(budget))? {
            return Ok(verdict);
        }
    }
    search.go_on(budget)
}
