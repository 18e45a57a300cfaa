use serde_json::json;

use super::{Chosen, Extractor, Job, Parameter};
use crate::error::Result;
use crate::progress::counted;
use crate::smtlib::{Formula, quoted};
use crate::solve::{Allowance, bounded};
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Count],
    ..Extractor::new(
        "Models",
        "Up to n different models of each instance, the small ones first, as `Bounded` finds them within the limits of a run",
        run,
    )
};

fn run(job: &mut Job) -> Result<()> {
    let chosen = Chosen::read(job.engine, job.selection, job.progress)?;
    let (settings, progress, wanted) = (job.settings, job.progress, job.counts[0] as usize);
    let search = |id, formula: Formula| {
        let formula = formula.into_first_query();
        let (models, ending) = bounded::models(&formula, wanted, &mut Allowance::new(settings, progress));
        let pair = |(variable, value): &(_, _)| {
            format!("({} {value})", quoted(&formula.symbol(formula.symbol_id(*variable)).name))
        };
        let texts: Vec<String> = models
            .iter()
            .map(|model| format!("({})", model.iter().map(pair).collect::<Vec<_>>().join(" ")))
            .collect();
        progress.go_on().map(|()| (id, texts, ending))
    };
    let (mut rows, mut unsatisfiable) = (Vec::new(), 0);
    chosen.each(job.engine, progress, search, |found| {
        for (id, models, ending) in found {
            for name in chosen.0[&id].iter().map(|place| place.join(":")) {
                rows.extend(
                    models.iter().zip(1..).map(|(model, number)| (name.clone(), number, model.clone())),
                );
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
    let columns = [("name", Kind::Text), ("number", Kind::Int), ("model", Kind::Text)];
    job.format.write_batch(&table_of(&columns, rows.iter().map(|row| json!(row)))?, job.out)
}
