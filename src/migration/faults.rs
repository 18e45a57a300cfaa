//! The faults of the releases up to format 4, and which of their runs each has touched. Such a run is kept, no longer
//! counts, and is made again when it is asked for.

use std::collections::{BTreeMap, BTreeSet};

use results::{Answer, Input, Perturbation, Track};
use runner::Source;
use smtlib::adapt::{Adaptable, Form};
use smtlib::script::{self, CommandKind, Layout};
use smtlib::{Formula, Printer};

use super::older_run::OlderRun;

/// The commands that start with `get-` and were known to do nothing but print. After any other, an error voided all
/// later answers.
const KNOWN_REQUESTS: &str = "get-assertions get-assignment get-info get-model get-option get-proof \
    get-unsat-assumptions get-unsat-core get-value get-abduct get-abduct-next get-consequences get-difficulty \
    get-interpolant get-interpolant-next get-learned-literals get-model-domain-elements get-objectives \
    get-proof-graph get-qe get-qe-disjunct get-timeout-core get-timeout-core-assuming get-unsat-core-lemmas \
    get-unsat-model-interpolant";

/// StarExec's tables of the unsat-core track were read without the sizes and the errors of the cores.
pub(super) fn touched_imported(run: &OlderRun) -> bool {
    let is_of_starexec = run.arguments.contains("Track")
        || run.imported_from.as_ref().is_some_and(|file| file.contains(".csv"));
    run.track() == Some(Track::UnsatCore) && is_of_starexec
}

/// What a file has that set off one of the faults.
pub(super) struct Triggers {
    has_constant_arrays: bool,
    /// A keyword follows a symbol without a space, or an unknown command starts with `get-`.
    has_misread_command: bool,
    has_comment_ended_by_return: bool,

    has_confusable_qids: bool,
    has_confusable_names: bool,
    /// Its printing gave a `define-fun` to each term that several commands share.
    was_printed_slowly: bool,
    /// The names of its `set-option`s, in lower case and with `_` for `-`.
    options: Vec<String>,
    can_be_shuffled: bool,
    has_horn_clauses: bool,
    has_reset: bool,
}

impl Triggers {
    pub(super) fn of(source: &Source) -> Triggers {
        let file = Adaptable::read(&source.content, source.dialect);
        let text = file.text();
        let tokens = script::tokens(text).unwrap_or_default();
        let formula = file.formula.as_ref().ok();
        Triggers {
            has_constant_arrays: script::has_constant_arrays(text),
            has_misread_command: has_keyword_without_space(&tokens) || has_unknown_request(text),
            has_comment_ended_by_return: file.forms.contains(&Form::CommentEndedByReturn),

            has_confusable_qids: has_confusable_qids(text, &tokens),
            has_confusable_names: has_confusable_names(text, &tokens),
            was_printed_slowly: formula.is_some_and(shares_terms_in_printing),
            options: tokens
                .windows(2)
                .filter(|pair| pair[0] == b"set-option")
                .map(|pair| option_name(pair[1]))
                .collect(),
            can_be_shuffled: smtlib::perturb::can_be_shuffled(text),
            has_horn_clauses: tokens.iter().any(|token| matches!(*token, b"HORN" | b"declare-rel")),
            has_reset: script::commands(text).any(|(kind, _)| kind == CommandKind::Reset),
        }
    }

    /// Whether a fault has touched `run`, which a solver that is not built in has made of this file.
    pub(super) fn touched(&self, run: &OlderRun) -> bool {
        let is_printed = run.input().unwrap_or(Input::Printed) == Input::Printed;
        let has_failed = run.result == Answer::Error || run.mode() != "plain" || run.query_count > Some(1);
        let may_be_z3 = run.program.as_deref().is_none_or(|program| program == "z3");

        (had_arrays_flag(run) && !self.has_constant_arrays)
            || (self.has_misread_command && has_failed)
            || (self.has_comment_ended_by_return && may_be_z3 && !is_printed)
            || (run.mode() == "profile"
                && (self.has_confusable_qids || run.arguments.contains("profile_freq")))
            || (run.mode() == "core" && self.has_confusable_names)
            || (self.was_printed_slowly && is_printed)
            || self.has_overridden_option_of(run)
            || self.has_repeated_first_run(run)
    }

    /// The script won over an option of `--vary`, which stands in the name of the solver.
    fn has_overridden_option_of(&self, run: &OlderRun) -> bool {
        let mut varied = run.solver.split('+').skip(1).filter_map(|part| part.split_once('='));
        varied.any(|(option, _)| self.options.contains(&option_name(option.as_bytes())))
    }

    /// Whether `run` is a trial whose perturbation did not reach its solver.
    fn has_repeated_first_run(&self, run: &OlderRun) -> bool {
        let Some(perturbation) = run.perturbation else { return false };
        match (run.program.as_deref().unwrap_or_default(), perturbation) {
            ("cvc5" | "bitwuzla", Perturbation::Rename | Perturbation::Reseed) => true,
            ("cvc5" | "bitwuzla" | "z3" | "yices", Perturbation::Shuffle) => !self.can_be_shuffled,
            ("z3", Perturbation::Reseed) => self.has_horn_clauses,
            ("yices", Perturbation::Reseed) => self.has_reset,
            _ => false,
        }
    }
}

fn option_name(word: &[u8]) -> String {
    String::from_utf8_lossy(word).trim_start_matches([':', '-']).to_lowercase().replace('-', "_")
}

/// cvc5 from 1.3 on always got `--arrays-exp`, unless its arguments spoke of that flag.
fn had_arrays_flag(run: &OlderRun) -> bool {
    let release = run.version.split(['.', '+', '-']).take(2).map(|part| part.parse::<u32>().unwrap_or(0));
    run.program.as_deref() == Some("cvc5") && release.ge([1, 3]) && !run.arguments.contains("arrays-exp")
}

fn has_keyword_without_space(tokens: &[&[u8]]) -> bool {
    tokens.windows(2).any(|pair| {
        let is_adjacent = pair[0].as_ptr_range().end == pair[1].as_ptr();
        is_adjacent
            && pair[1].starts_with(b":")
            && !pair[0].last().is_some_and(|last| b"()|\"".contains(last))
    })
}

fn has_unknown_request(text: &[u8]) -> bool {
    let requests = script::commands(text).filter(|(kind, _)| *kind == CommandKind::Request);
    let mut names = requests.filter_map(|(_, bytes)| script::elements(text, bytes).into_iter().next());
    names.any(|name| {
        let name = &text[name];
        let is_known = KNOWN_REQUESTS.split(' ').any(|known| known.as_bytes() == name);
        (name.starts_with(b"get-") && !is_known) || name == b"compute-interpolant"
    })
}

/// Counts went by the `:qid` alone, z3's report was split at each ` : `, and its running totals were added up.
fn has_confusable_qids(text: &[u8], tokens: &[&[u8]]) -> bool {
    let quantifiers = script::quantifiers(text);
    let mut seen = BTreeSet::new();
    let mut qids = quantifiers.iter().filter_map(|quantifier| quantifier.qid(text));
    qids.any(|qid| !seen.insert(qid) || qid.windows(3).any(|part| part == b" : "))
        || tokens.iter().any(|token| token.ends_with(b"profile_freq") || token.ends_with(b"profile-freq"))
}

/// A core was read rightly only if each name was that of a whole assertion, and stood nowhere else.
fn has_confusable_names(text: &[u8], tokens: &[&[u8]]) -> bool {
    let named = tokens.windows(2).filter(|pair| pair[0] == b":named");
    let mut mentions: BTreeMap<&[u8], usize> = named.map(|pair| (script::without_bars(pair[1]), 0)).collect();
    for token in tokens {
        mentions.entry(script::without_bars(token)).and_modify(|count| *count += 1);
    }
    let named_premises = Layout::of(text).premises.iter().filter(|premise| premise.name.is_some()).count();
    let names_last = tokens.contains(&&b":global-declarations"[..]) && !mentions.is_empty();
    names_last || mentions.values().sum::<usize>() > named_premises
}

fn shares_terms_in_printing(formula: &Formula) -> bool {
    formula.roots().len() > 1 && Printer::new(formula).problem().is_ok_and(|text| text.contains("(let (("))
}
