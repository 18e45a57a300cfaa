//! What the side runs on an instance show: its cores, its profiles and its trials.

use std::collections::BTreeSet;

use results::{Answer, CoreCheck, Perturbation};

use super::Subject;
use crate::Result;
use crate::response::html::{Block, Item, Section};
use crate::serve::links::{address, changed};
use crate::serve::message::Request;
use crate::serve::pages::{chip, cut, duration};
use crate::store::rows_of;

/// A script may have thousands of cores, and a core thousands of lines.
const MOST_LINKS: usize = 100;

/// The latest side run of each solver in a mode.
const LATEST: &str = "SELECT last_value(run ORDER BY started) FROM side_runs WHERE formula = {formula} AND NOT outdated GROUP BY solver, mode";

rows::row! {
    struct Member {
        solver: String,
        query: i64,
        line: Option<usize>,
        core_check: CoreCheck,
        checker: Option<String>,
    }
}

rows::row! {
    struct Tried {
        solver: String,
        trial: i64,
        perturbation: Perturbation,
        result: Answer,
        seconds: f64,
    }
}

/// The core that the parameter `core` chooses, with its lines.
pub(super) fn core(subject: &Subject, request: &Request) -> Result<(Section, BTreeSet<usize>)> {
    let sql = format!(
        "SELECT * FROM cores WHERE formula = {{formula}} AND run IN ({LATEST}) ORDER BY solver, query, line"
    );
    let members: Vec<Member> = rows_of(&subject.rows(&sql)?)?;
    let cores: Vec<&[Member]> =
        members.chunk_by(|a, b| (&a.solver, a.query) == (&b.solver, b.query)).collect();
    let number = request.ordinal("core").min(cores.len().max(1));
    let Some(chosen) = cores.get(number - 1) else { return Ok((Section::new("", []), BTreeSet::new())) };
    let lines: BTreeSet<usize> = chosen.iter().filter_map(|member| member.line).collect();
    let Member { solver, query, core_check, checker, .. } = &chosen[0];
    let by = checker.as_ref().map(|checker| format!(" by {checker}")).unwrap_or_default();
    let size = wording::counted(chosen.iter().filter(|member| member.line.is_some()).count(), "assertion");
    let mut blocks = vec![Block::words(format!(
        "{solver} needs {size} for query {query}. The core is {core_check}{by}, and is marked in the source."
    ))];
    let core = number.to_string();
    let line = |line: &usize| {
        let line = line.to_string();
        chip(
            &line,
            address("instance", [("name", subject.name), ("core", &core), ("line", &line)]) + "#L" + &line,
        )
    };
    blocks.push(Block::Paragraph(
        [Item::text("Lines:").of_class("faint")]
            .into_iter()
            .chain(lines.iter().take(MOST_LINKS).map(line))
            .collect(),
    ));
    blocks.extend(cut(MOST_LINKS, lines.len(), "lines", [subject.link_to_all(&sql)]));
    let turn = |shown: &str, to: usize| {
        (1..=cores.len())
            .contains(&to)
            .then(|| chip(shown, changed("instance", request, &[("core", &to.to_string())])))
    };
    let turns = [
        Some(Item::text(format!("Core {number} of {}.", cores.len()))),
        turn("← Previous", number - 1),
        turn("Next →", number + 1),
    ];
    blocks.extend((cores.len() > 1).then(|| Block::Paragraph(turns.into_iter().flatten().collect())));
    Ok((Section::new("Core", blocks), lines))
}

pub(super) fn quantifiers(subject: &Subject) -> Result<Section> {
    let sql = format!(
        "SELECT quantifier, line, solver, instantiations, generation, matching_loop FROM profiles \
         WHERE formula = {{formula}} AND run IN ({LATEST}) ORDER BY instantiations DESC, 1, 3"
    );
    Ok(Section::new("Most instantiated quantifiers", subject.list(&sql, 10, "quantifiers")?))
}

pub(super) fn trials(subject: &Subject) -> Result<Section> {
    let sql = "SELECT DISTINCT ON (solver, repetition) solver, repetition AS trial, perturbation, result, seconds FROM side_runs \
               WHERE formula = {formula} AND mode = 'trial' AND NOT outdated ORDER BY solver, repetition, started DESC";
    let all: Vec<Tried> = rows_of(&subject.rows(sql)?)?;
    let mut blocks = Vec::new();
    for trials in all.chunk_by(|a, b| a.solver == b.solver) {
        let decided = trials.iter().filter(|tried| tried.result.is_decided()).count();
        blocks.push(Block::words(format!(
            "{} decides {decided} of {}.",
            trials[0].solver,
            wording::counted(trials.len(), "trial")
        )));
        for &perturbation in Perturbation::ALL {
            let shown = |tried: &Tried| Item {
                about: Some(format!("Trial {}", tried.trial)),
                ..Item::text(format!("{} {}", tried.result, duration(tried.seconds)))
                    .of_class(if tried.result.is_decided() { "chip" } else { "chip bad" })
            };
            let items: Vec<Item> =
                trials.iter().filter(|tried| tried.perturbation == perturbation).map(shown).collect();
            let label = Item::text(format!("{perturbation}:")).of_class("faint");
            blocks.extend(
                (!items.is_empty()).then(|| Block::Paragraph([label].into_iter().chain(items).collect())),
            );
        }
    }
    Ok(Section::new("Trials", blocks))
}
