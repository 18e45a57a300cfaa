//! The instances of quantifiers that a proof of z3 has.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use results::{Answer, Perturbation, Purpose};
use smtlib::script::{self, Quantifier, without_bars};

use super::profile::{QID_MARK, marked_position, prepared};
use crate::script::{Request, Requests};
use crate::session::{Asking, Session};
use crate::{Result, RunOptions, Runner, Solver, Source, Trial};

const GET_PROOF: Request = Request { option: Some(":produce-proofs"), command: "(get-proof)" };

/// A term with more tokens than this is no help to a reader.
const MOST_TOKENS: usize = 200;

/// A quantifier with a term for each of its variables.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    /// Its position in the script, counted from 0.
    pub quantifier: usize,
    pub terms: Vec<String>,
}

type Tokens<'a> = Vec<&'a [u8]>;

/// A proof as z3 prints it. Each name that its `let`s bind means one term throughout. A term is known by the position of
/// its first token.
struct Proof<'a> {
    tokens: Vec<&'a [u8]>,
    /// For each term the position after it.
    ends: Vec<usize>,
    bound: HashMap<&'a [u8], usize>,
}

impl<'a> Proof<'a> {
    fn read(text: &'a [u8]) -> Proof<'a> {
        let tokens = script::tokens(text).unwrap_or_default();
        let mut ends = Vec::from_iter(1..=tokens.len());
        let mut open = Vec::new();
        for (position, &token) in tokens.iter().enumerate() {
            match token {
                b"(" => open.push(position),
                b")" => open.pop().into_iter().for_each(|start| ends[start] = position + 1),
                _ => {}
            }
        }
        let mut proof = Proof { tokens, ends, bound: HashMap::default() };
        for term in 0..proof.tokens.len() {
            if let Some([_, bindings, _]) = proof.list(term, b"let").as_deref() {
                for binding in proof.elements(*bindings) {
                    if let [name, value] = proof.elements(binding)[..] {
                        proof.bound.insert(proof.tokens[name], value);
                    }
                }
            }
        }
        proof
    }

    fn span(&self, term: usize) -> Range<usize> {
        term..self.ends[term]
    }

    fn elements(&self, list: usize) -> Vec<usize> {
        let inner = std::iter::successors(Some(list + 1), |&element| self.ends.get(element).copied());
        inner.take_while(|&element| element + 1 < self.ends[list]).collect()
    }

    /// The elements of `term`, if it is a list that starts with `head`.
    fn list(&self, term: usize, head: &[u8]) -> Option<Vec<usize>> {
        (self.tokens.get(term..term + 2)? == [b"(", head]).then(|| self.elements(term))
    }

    fn resolved(&self, term: usize) -> usize {
        self.bound.get(self.tokens[term]).copied().unwrap_or(term)
    }

    /// The tokens of `term` with what its names stand for.
    fn expanded(&self, term: usize) -> Option<Vec<&'a [u8]>> {
        let mut waiting = vec![self.span(term)];
        let mut tokens = Vec::new();
        while let Some(span) = waiting.last_mut() {
            match span.next().map(|position| (position, self.resolved(position))) {
                None => _ = waiting.pop(),
                Some((position, value)) if position == value => tokens.push(self.tokens[position]),
                Some((_, value)) => waiting.push(self.span(value)),
            }
            if tokens.len() + waiting.len() > MOST_TOKENS {
                return None;
            }
        }
        Some(tokens)
    }

    /// If `step` is `((_ quant-inst TERMS) (or (not (forall VARIABLES BODY)) ...))`, the marked position of that
    /// quantifier, and for each variable the tokens of its declaration and of its term.
    fn instantiation(&self, step: usize) -> Option<(usize, Vec<[Tokens<'a>; 2]>)> {
        self.tokens.get(step..step + 4).filter(|start| *start == [&b"("[..], b"(", b"_", b"quant-inst"])?;
        let [rule, conclusion] = self.elements(step)[..] else { return None };
        let negation = *self.list(self.resolved(conclusion), b"or")?.get(1)?;
        let quantifier = *self.list(self.resolved(negation), b"not")?.get(1)?;
        let [_, variables, body] = self.list(self.resolved(quantifier), b"forall")?[..] else { return None };
        let mut words =
            self.tokens[self.span(body)].iter().rev().filter_map(|word| str::from_utf8(word).ok());
        let position = marked_position(words.find(|word| word.contains(QID_MARK))?)?;
        let bindings = self.elements(variables).into_iter().zip(self.elements(rule).into_iter().skip(2));
        let bindings =
            bindings.map(|(variable, term)| Some([self.expanded(variable)?, self.expanded(term)?]));
        Some((position, bindings.collect::<Option<_>>()?))
    }
}

/// z3 may reorder the variables of `quantifier`, and make symbols of its own. So each variable must come back with its
/// name and its sort, and its term may have only `words` of the script.
fn terms_for(
    quantifier: &Quantifier,
    text: &[u8],
    words: &HashSet<&[u8]>,
    bindings: &[[Vec<&[u8]>; 2]],
) -> Option<Vec<String>> {
    let is_known = |token: &&[u8]| {
        words.contains(without_bars(token)) || token[0].is_ascii_digit() || b"+-*#\"".contains(&token[0])
    };
    let term_for = |variable: Range<usize>| {
        let declared = Vec::from_iter(script::tokens(&text[variable])?.into_iter().map(without_bars));
        let is_it = |[variable, _]: &&[Vec<&[u8]>; 2]| {
            variable.iter().map(|token| without_bars(token)).eq(declared.iter().copied())
        };
        let [_, term] = bindings.iter().find(is_it).filter(|[_, term]| term.iter().all(is_known))?;
        String::from_utf8(term.join(&b' ')).ok()
    };
    script::elements(text, quantifier.variables.clone()).into_iter().map(term_for).collect()
}

impl Runner<'_> {
    /// The instances in the proof of the last query of `source`, or of its `trial`, as far as the script's own words can
    /// say them. Only z3 gives any.
    pub fn instances(
        &self,
        solver: &Solver,
        source: &Source,
        trial: Option<usize>,
        options: &RunOptions,
    ) -> Result<Vec<Instance>> {
        let options = options.for_purpose(Purpose::Core);
        let trial = Trial::or_plain(trial, solver, source, &options)?;
        if !solver.is_z3() || trial.perturbation == Perturbation::Rename {
            return Ok(Vec::new());
        }
        let last = trial.problem.outline.queries.saturating_sub(1);
        let wanted = BTreeSet::from([last]);
        let requests = Requests::Of(GET_PROOF, &wanted);
        let asking = Asking { requests, rlimit: options.rlimit, ..Asking::within(options.limits()) };
        let marked = trial.problem.with_text(&prepared(trial.problem.script.text(), u32::MAX.into()));
        let (_, conversation) =
            Session::new(self, &options).adapt_and_converse(&trial.solver, &marked, asking)?;
        let proved = conversation.findings.said.get(last).filter(|said| said.answer == Answer::Unsat);
        let proof = Proof::read(proved.map_or(&[], |said| conversation.sequel(said)));

        let text = smtlib::without_bom(&source.content);
        let words = script::tokens(text).unwrap_or_default().into_iter().map(without_bars).collect();
        let quantifiers = script::quantifiers(text);
        let order = trial.order(text, quantifiers.iter().map(|quantifier| quantifier.variables.start));
        let instance = |step: usize| {
            let (position, bindings) = proof.instantiation(step)?;
            let quantifier = *order.get(position)?;
            Some(Instance {
                quantifier,
                terms: terms_for(&quantifiers[quantifier], text, &words, &bindings)?,
            })
        };
        Ok(IndexSet::<_>::from_iter((0..proof.tokens.len()).filter_map(instance)).into_iter().collect())
    }
}
