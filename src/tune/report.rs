//! What `tune` has found, as a table and in words.

use race::{Arena, Point, Search};
use results::{Mean, RISK};
use wording::counted;

use super::holdout::Split;
use super::settings::{Settings, is_default};
use crate::error::Result;
use crate::extract::rounded;
use crate::response::Response;
use crate::store::batch_of;

/// The table has so many other settings that ran on all instances of the last race, and so many that are out.
const RUNNERS_UP: usize = 3;
const SHOWN_FAULTS: usize = 10;

rows::row! {
    struct Line {
        setting: String,
        held_out_ratio: Option<f64>,
        training_ratio: Option<f64>,
        remark: Option<String>,
        solver: String,
    }
}

/// A setting beside the defaults, on the instances where the costs of both are known.
struct Contest {
    pairs: Vec<[f64; 2]>,
}

impl Contest {
    fn of(settings: &Settings, point: &Point, tasks: &[usize]) -> Contest {
        let defaults = vec![None; point.len()];
        let pair = |&task: &usize| {
            Some([settings.cost(point, task).exact()?, settings.cost(&defaults, task).exact()?])
        };
        Contest { pairs: tasks.iter().filter_map(pair).collect() }
    }

    fn ratio(&self) -> Option<f64> {
        let [own, usual] = [0, 1].map(|side| self.pairs.iter().map(|pair| pair[side]).sum::<f64>());
        let ratio = if own == usual { 1.0 } else { own / usual };
        Some(rounded(ratio)).filter(|ratio| !self.pairs.is_empty() && ratio.is_finite())
    }

    /// Whether the setting costs less in all, and on more instances than chance explains. Each instance counts with its
    /// relative gain, so that no single one decides.
    fn shows_gain(&self) -> bool {
        let gain = |&[own, usual]: &[f64; 2]| if own == usual { 0.0 } else { (usual - own) / (usual + own) };
        let mean = Mean::of(&Vec::from_iter(self.pairs.iter().map(gain)));
        self.ratio().is_some_and(|ratio| ratio < 1.0)
            && mean.is_some_and(|mean| mean.value > 0.0 && mean.chance() < RISK)
    }
}

fn flags(settings: &Settings, point: &Point) -> String {
    let arguments = Vec::from_iter(
        settings.choices(point).map(|(option, value)| settings.base.argument_for(option, value)),
    );
    // A `=` within a word means nothing to a shell.
    let quoted = |argument: &String| match argument
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"=-_.:/+".contains(&byte))
    {
        true => argument.clone(),
        false => shlex::try_quote(argument).unwrap_or_default().into(),
    };
    if is_default(point) {
        "(defaults)".into()
    } else {
        Vec::from_iter(arguments.iter().map(quoted)).join(" ")
    }
}

fn conclusion(settings: &Settings, winner: &Point, held_out: &Contest, split: &Split) -> String {
    let flags = flags(settings, winner);
    let measure = settings.objective.in_words();
    let families = if split.is_by_family { " of other families" } else { "" };
    let instances = counted(held_out.pairs.len(), "held-out instance") + families;
    match held_out.ratio() {
        _ if is_default(winner) => "The settings that were tried are no better than the defaults.".into(),
        None if held_out.pairs.is_empty() => {
            format!(
                "The best so far is `{flags}`. It was not tried on held-out instances, and may be no better there."
            )
        }
        Some(ratio) if held_out.shows_gain() => {
            format!(
                "`{flags}` is better than the defaults: it has {ratio} times their {measure} on {instances}."
            )
        }
        Some(ratio) if ratio < 1.0 => format!(
            "`{flags}` is no better than the defaults, as far as {instances} can show. It has {ratio} times their {measure} \
             there, which may be chance."
        ),
        _ => format!(
            "`{flags}` won on the training instances, but is no better than the defaults on {instances}."
        ),
    }
}

pub(super) fn report(
    settings: &Settings,
    search: &Search,
    split: &Split,
    budget: f64,
    is_cut_short: bool,
) -> Result<Response> {
    let winner = search.champion();
    let defaults = &search.tried[0];
    let held_out = Contest::of(settings, winner, &split.held_out);
    let training = |point| {
        let mut tasks = split.training.clone();
        tasks.retain(|&task| settings.are_comparable([point, defaults], task, budget));
        Contest::of(settings, point, &tasks)
    };
    let line = |point, held_out_ratio, remark: Option<&str>| -> Result<Line> {
        Ok(Line {
            setting: flags(settings, point),
            held_out_ratio,
            training_ratio: training(point).ratio().filter(|_| !settings.is_barred(point)),
            remark: remark.map(String::from),
            solver: settings.name(point)?,
        })
    };
    let fault_of_defaults = settings.entrants.get(defaults).and_then(|entrant| entrant.fault.as_deref());
    let mut lines = vec![line(defaults, Some(1.0), fault_of_defaults)?];
    if !is_default(winner) {
        let remark = match held_out.ratio() {
            _ if held_out.pairs.is_empty() => "not scored",
            _ if held_out.shows_gain() => "better",
            _ => "no better",
        };
        // A tie on the held-out instances is decided by the training instances.
        let is_first = held_out.pairs.is_empty() || held_out.ratio().is_some_and(|ratio| ratio <= 1.0);
        lines.insert(usize::from(!is_first), line(winner, held_out.ratio(), Some(remark))?);
    }

    let others = || settings.entrants.keys().filter(|point| *point != winner && !is_default(point));
    let allowed = others().filter(|point| !settings.is_barred(point));
    let mut finishers = Vec::from_iter(
        allowed
            .filter(|point| race::total(settings, point, search.tasks()).is_some())
            .map(|point| (training(point).ratio().unwrap_or(f64::INFINITY), point)),
    );
    finishers.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    for (_, point) in finishers.into_iter().take(RUNNERS_UP) {
        lines.push(line(point, None, None)?);
    }
    let mut barred =
        Vec::from_iter(others().filter_map(|point| Some((point, settings.entrants[point].fault.as_ref()?))));
    barred.sort_by_key(|(point, _)| point.iter().flatten().count());
    let extends =
        |point: &Point, other: &Point| other.iter().zip(point).all(|(its, own)| its.is_none() || its == own);
    let is_new = |&(at, (point, _)): &(usize, &(&Point, &String))| {
        !barred[..at].iter().any(|(other, _)| extends(point, other))
    };
    for (_, (point, fault)) in barred.iter().enumerate().filter(is_new).take(SHOWN_FAULTS) {
        lines.push(line(point, None, Some(&format!("out: {fault}")))?);
    }

    let mut caption = conclusion(settings, winner, &held_out, split);
    let (tried, reached) = settings.reach(&split.training);
    caption += &format!(
        "\nThe search tried {} on up to {reached} of {}.",
        counted(tried, "setting"),
        counted(split.training.len(), "training instance"),
    );
    let compared = training(winner).pairs.len();
    if (1..reached).contains(&compared) && !is_default(winner) {
        caption += &format!(" The winner's training ratio is of {compared} of those.");
    }
    if compared < Contest::of(settings, winner, &split.training).pairs.len() {
        caption += " Training ratios leave out times that were taken more than the budget apart.";
    }
    if is_cut_short && (1..split.held_out.len()).contains(&held_out.pairs.len()) && !is_default(winner) {
        caption +=
            &format!(" There was no time to score it on all {} held-out instances.", split.held_out.len());
    }
    if is_cut_short && reached < search.tasks().len() && is_default(winner) {
        caption += " The budget ended before they could be compared: raise it, or lower --timeout.";
    }
    if !search.is_simplified && winner.iter().flatten().count() > 1 {
        caption += " It had no time to undo each option of the winner, so some may not matter.";
    }
    if !barred.is_empty() {
        caption += &format!(" It put out {} for a fault.", barred.len());
    }
    if is_cut_short {
        caption += " The same command goes on from the stored runs.";
    }
    Ok(Response { caption: Some(caption), ..Response::of_batch(batch_of::<Line>(lines)?) })
}
