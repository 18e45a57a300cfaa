//! Passes one formula through the functions of `Apply`.

use progress::Progress;
use runner::{External, Problem, RunOptions, Runner, Solver};
use smtlib::{Dialect, Formula, Printer};
use transform::{Arguments, Function, Sample, Scripts};

use super::condition::ConditionTest;
use crate::error::Error;
use crate::ingest::Content;
use crate::workspace::{Callback, Plugin};

pub(super) enum Action {
    BuiltIn(&'static Function),
    Plugin(Plugin),
}

/// What `Core` and `MinimalCore` need.
pub(super) struct Prover {
    pub(super) solver: Solver,
    pub(super) run_options: RunOptions,
    pub(super) is_minimal: bool,
}

/// A function with its arguments.
pub(super) struct FunctionCall {
    pub(super) action: Action,
    /// As `derivations` records it.
    pub(super) text: String,
    pub(super) program: Option<External>,
    pub(super) test: Option<ConditionTest>,
    pub(super) sample: Option<Sample>,
    pub(super) prover: Option<Prover>,
    pub(super) rules: Vec<patterns::Rule>,
    pub(super) preprocessor: Option<transform::Preprocessor>,
}

/// A formula on its way through the functions.
pub(super) struct Subject {
    pub(super) formula: Formula,
    /// The author's words, as long as each function so far has kept those.
    pub(super) text: Option<(Vec<u8>, Dialect)>,
}

/// What a formula has become, each with what it adds to the name of its file. The error says why a function failed.
pub(super) type Derived = Result<Vec<(String, Content)>, String>;

pub(super) struct Pipeline<'a> {
    /// The name of its instance.
    pub(super) parent: &'a str,
    pub(super) progress: &'a Progress,
    pub(super) derived: Vec<(String, Content)>,
    /// A plugin that fails ends the query, where a built-in function leaves out the instance.
    pub(super) plugin_failure: Option<Error>,
}

impl FunctionCall {
    pub(super) fn new(action: Action, text: String) -> FunctionCall {
        FunctionCall {
            action,
            text,
            program: None,
            test: None,
            sample: None,
            prover: None,
            rules: Vec::new(),
            preprocessor: None,
        }
    }
}

impl Subject {
    fn of(formula: Formula) -> Subject {
        Subject { formula, text: None }
    }

    fn into_text(self) -> Result<(Vec<u8>, Dialect), String> {
        let printed = || Printer::new(&self.formula).script().map_err(|cause| cause.to_string());
        self.text.map_or_else(|| Ok((printed()?.into_bytes(), Dialect::Standard)), Ok)
    }
}

/// Even a lone part gets its number, or it could take the name of another instance's part.
fn numbered(suffix: &str, number: Option<usize>) -> String {
    number.map_or_else(|| suffix.into(), |number| format!("{suffix}-{number}"))
}

impl Pipeline<'_> {
    pub(super) fn pass(
        &mut self,
        subject: Subject,
        suffix: &str,
        calls: &[FunctionCall],
    ) -> Result<(), String> {
        let Some((call, later_calls)) = calls.split_first() else {
            let (text, dialect) = subject.into_text()?;
            self.derived.push((suffix.into(), Content::new(text, Some(dialect))));
            return Ok(());
        };
        let function = match &call.action {
            Action::BuiltIn(function) => function,
            Action::Plugin(plugin) => {
                return self.pass_through_plugin(plugin, subject.formula, suffix, later_calls);
            }
        };
        let Pipeline { parent, progress, .. } = *self;
        let pipe = |script: &str| {
            call.program.as_ref().map_or(Ok(script.into()), |program| program.pipe(script, progress))
        };
        let test = |script: &[u8]| {
            call.test.as_ref().map_or(Ok(false), |test| test.holds(script)).map_err(|error| error.to_string())
        };
        let cut = |text: &[u8], dialect| {
            call.prover.as_ref().map_or(Ok(Vec::new()), |prover| prover.cuts(text, dialect, parent, progress))
        };
        let arguments = Arguments {
            pipe: Some(&pipe),
            test: Some(&test),
            sample: call.sample,
            cut: Some(&cut),
            rules: &call.rules,
            preprocessor: call.preprocessor.as_ref(),
            parent,
        };
        let failure = |cause: String| format!("{}: {cause}", call.text);
        if function.works_on_text() {
            // A command that we do not understand may have names and assertions that we do not see.
            if let Some(opaque) = &subject.formula.opaque {
                return Err(failure(opaque.to_string()));
            }
            let (text, dialect) = subject.into_text()?;
            for (number, text) in function.apply_to_text(&text, dialect, &arguments).map_err(failure)? {
                let formula = smtlib::read(&text, dialect).map_err(|cause| failure(cause.to_string()))?;
                self.pass(
                    Subject { formula, text: Some((text, dialect)) },
                    &numbered(suffix, number),
                    later_calls,
                )?;
            }
            return Ok(());
        }
        let mut later_failure = None;
        let passed = function.apply(subject.formula, &arguments, &mut |number, child| {
            let passed = self.pass(Subject::of(child), &numbered(suffix, number), later_calls);
            passed.inspect_err(|cause| later_failure = Some(cause.clone()))
        });
        passed.map_err(|cause| later_failure.unwrap_or_else(|| failure(cause)))
    }

    fn pass_through_plugin(
        &mut self,
        plugin: &Plugin,
        formula: Formula,
        suffix: &str,
        later_calls: &[FunctionCall],
    ) -> Result<(), String> {
        let Callback::Function(function) = &plugin.callback else { return Ok(()) };
        let children =
            function(crate::formula::Formula::new(formula, Some(self.parent))).unwrap_or_else(|cause| {
                self.plugin_failure.get_or_insert(plugin.failure(Some(self.parent), cause));
                Vec::new()
            });
        let are_several = children.len() > 1;
        children.into_iter().zip(1..).try_for_each(|(child, number)| {
            self.pass(
                Subject::of(child.into_inner()),
                &numbered(suffix, are_several.then_some(number)),
                later_calls,
            )
        })
    }
}

impl Prover {
    fn cuts(
        &self,
        text: &[u8],
        dialect: Dialect,
        name: &str,
        progress: &Progress,
    ) -> Result<Scripts, String> {
        let problem = Problem::of(text, dialect, self.run_options.feeding.input)?;
        let runs = Runner::new(Vec::new(), progress);
        let cuts = runs.and_then(|runs| {
            runs.cuts(&self.solver, &problem, name, None, &self.run_options, self.is_minimal)
        });
        let has_several = problem.formula().is_some_and(|formula| formula.query_count() > 1);
        let numbered = |cut: runner::Cut| {
            let query = if has_several { format!(", query {}", cut.query) } else { String::new() };
            cut.remarks().iter().for_each(|remark| progress.note(&format!("{name}{query}: {remark}.")));
            (has_several.then_some(cut.query), cut.script)
        };
        Ok(cuts.map_err(|error| error.to_string())?.into_iter().map(numbered).collect())
    }
}
