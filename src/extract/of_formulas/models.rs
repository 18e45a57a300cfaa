use search::bounded;
use smtlib::{Formula, quoted};
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job, Need, Parameter, SelectedFormulas};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Count],
    needs: &[Need::Solvers],
    ..Extractor::new(
        "Models",
        "Up to n different models of each instance, the small ones first, as `Bounded` finds them within the limits of a run",
        run,
    )
};

rows::row! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct NumberedModel {
        name: String,
        number: usize,
        model: String,
    }
}

fn run(job: &Job) -> Result<Response> {
    let selected = SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let run_options = job.lab()?.run_options;
    let progress = job.progress;
    let wanted = job.counts[0] as usize;
    let search = |runner::Source { formula: id, .. }, formula: Formula| {
        let formula = formula.into_first_query();
        let (models, ending) = bounded::models(&formula, wanted, &mut run_options.allowance(progress));
        let pair = |(variable, value): &(_, _)| {
            format!("({} {value})", quoted(&formula.symbol(formula.symbol_id(*variable)).name))
        };
        let texts: Vec<String> = models
            .iter()
            .map(|model| format!("({})", model.iter().map(pair).collect::<Vec<_>>().join(" ")))
            .collect();
        progress.go_on()?;
        Ok((id, texts, ending))
    };
    let mut rows = Vec::new();
    let mut unsatisfiable = 0;
    selected.each(job.engine, progress, search, |found| {
        for (id, models, ending) in found {
            for name in selected.0[&id].iter().map(|place| place.join(":")) {
                rows.extend(models.iter().zip(1..).map(|(model, number)| NumberedModel {
                    name: name.clone(),
                    number,
                    model: model.clone(),
                }));
                match &ending {
                    Err(reason) => progress
                        .note(&format!("{name}: {} only, because {reason}.", counted(models.len(), "model"))),
                    Ok(()) => unsatisfiable += usize::from(models.is_empty()),
                }
            }
        }
        Ok(())
    })?;
    if unsatisfiable > 0 {
        progress.note(&format!("There is no model of {}.", counted(unsatisfiable, "instance")));
    }
    rows.sort();
    Ok(Response::of_batch(batch_of::<NumberedModel>(rows)?))
}
