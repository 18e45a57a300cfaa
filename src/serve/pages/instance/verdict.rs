//! The verdict on an instance, and what it rests on.

use indexmap::IndexSet;
use results::{Answer, Basis, ModelValidity, OutcomeRow, Purpose};

use super::Subject;
use crate::Result;
use crate::response::html::{Block, Item, Section};
use crate::serve::pages::texts;

const FAULTY_QUERIES: &str = "SELECT o.query, q.line, solver, mode, result, standing, reason, verdict, basis FROM query_outcomes o \
    LEFT JOIN queries q ON q.formula = o.formula AND q.query = o.query \
    WHERE o.formula = {formula} AND is_current AND standing <> 'correct' ORDER BY standing = 'wrong' DESC, standing, 1, 3";

fn names<'a>(outcomes: impl Iterator<Item = &'a OutcomeRow<'a>>) -> String {
    Vec::from_iter(IndexSet::<&str>::from_iter(outcomes.map(|outcome| outcome.owner.solver))).join(", ")
}

fn reason(subject: &Subject, basis: Basis, outcomes: &[OutcomeRow]) -> Result<String> {
    Ok(match basis {
        Basis::Model => {
            let with_models =
                outcomes.iter().filter(|outcome| outcome.model_check == Some(ModelValidity::Valid));
            format!("because a model is valid, from {}.", names(with_models))
        }
        Basis::Reference => {
            let origins = texts(
                &subject.rows("SELECT DISTINCT origin FROM answers WHERE formula = {formula} ORDER BY 1")?,
                "origin",
            );
            format!("because that is the known answer, from {}.", origins.join(", "))
        }
        Basis::Status => "because that is the file's :status, which the vote does not bear out.".into(),
        Basis::Core => "because a solver of another family has confirmed a core.".into(),
        Basis::Majority => {
            "by the vote of most families of solvers. Settings and versions of one program share a vote."
                .into()
        }
        Basis::Single => "on the word of one family of solvers, which is weak evidence.".into(),
    })
}

pub(super) fn verdict(subject: &Subject, outcomes: &[OutcomeRow]) -> Result<Section> {
    let Some(first) = outcomes.iter().min_by_key(|outcome| outcome.owner.mode != Purpose::PLAIN) else {
        return Ok(Section::new("", []));
    };
    let is_script = outcomes.iter().any(|outcome| outcome.coverage.is_of_script());
    let mut blocks = vec![match first.verdict.zip(first.basis) {
        Some((verdict, basis)) if first.coverage.is_of_script() => Block::words(format!(
            "Each query has a verdict. The last is {verdict}, and the weakest basis is `{basis}`."
        )),
        Some((verdict, basis)) => Block::Paragraph(vec![
            Item::text(verdict.name()).of_class("verdict"),
            Item::text(reason(subject, basis, outcomes)?),
        ]),
        None if is_script => Block::words("Not all of its queries have a verdict."),
        None if first.disputed => Block::words("There is none, since nothing settles the dispute."),
        None => Block::words("There is none, since no solver has decided it."),
    }];
    blocks.extend(
        outcomes
            .iter()
            .any(|outcome| outcome.disputed)
            .then(|| Block::Warning("This instance is disputed: solvers say both sat and unsat.".into())),
    );
    blocks.extend(
        first
            .contradicts_status
            .then(|| Block::Warning("The file's :status is the opposite of what the runs show.".into())),
    );
    for answer in Answer::DECIDED {
        let voters = names(
            outcomes.iter().filter(|outcome| outcome.result == answer && !outcome.coverage.is_of_script()),
        );
        blocks.extend((!voters.is_empty()).then(|| {
            Block::Paragraph(vec![
                Item::text(format!("Said {answer}:")).of_class("faint"),
                Item::text(voters),
            ])
        }));
    }
    if is_script {
        blocks.extend(subject.list(FAULTY_QUERIES, 10, "answers that are wrong, disputed or undecided")?);
    }
    Ok(Section::new("Verdict", blocks))
}
