//! The characters worth trying: those that a formula names, and few of each class that it does not tell apart.

use std::collections::BTreeSet;

use smtlib::{Formula, MAX_CHAR, NodeId, Op};

pub(super) struct Alphabet {
    /// Each class in the order in which its members are tried. A named character is a class of its own.
    classes: Vec<Vec<u32>>,
    /// Renaming characters within a class keeps every model a model.
    pub(super) is_symmetric: bool,
}

/// Members that are kept of each class, and so the most different ones that a model gets from it.
const MEMBERS: usize = 256;

impl Alphabet {
    pub(super) fn of(formula: &Formula, nodes: &[NodeId]) -> Alphabet {
        let mut named = BTreeSet::new();
        let mut cuts = BTreeSet::from([0, MAX_CHAR + 1]);
        let mut is_symmetric = true;
        let codes = nodes.iter().any(|&id| matches!(formula.op(id), Op::ToCode | Op::FromCode));
        for &id in nodes {
            match formula.term(id) {
                (Op::Literal, _) => named.extend(formula.word(id)),
                (Op::ToInt | Op::FromInt | Op::IsDigit, _) => named.extend(('0'..='9').map(u32::from)),
                (Op::ReRange, ends) if ends.iter().all(|&end| formula.op(end) == Op::Literal) => {
                    cuts.extend(ends.iter().filter_map(|&end| formula.word(end).first()));
                }
                (Op::ReRange | Op::StrLt | Op::StrLe | Op::ToCode | Op::FromCode, _) => is_symmetric = false,
                (Op::Numeral, _) if codes => {
                    let code =
                        formula.small_integer(id).and_then(|code| u32::try_from(code).ok()).unwrap_or(0);
                    named.extend(
                        [code.saturating_sub(1), code, code.saturating_add(1)]
                            .into_iter()
                            .filter(|&code| code <= MAX_CHAR),
                    );
                }
                _ => {}
            }
        }
        if !is_symmetric {
            cuts.extend(&named);
        }
        let cuts = Vec::from_iter(cuts);
        let class = |piece: &[u32]| -> Vec<u32> {
            // From `a` on, so that models are easy to read.
            let middle = if (piece[0]..piece[1]).contains(&97) { 97 } else { piece[0].max(33).min(piece[1]) };
            (middle..piece[1])
                .chain(piece[0]..middle)
                .filter(|code| !named.contains(code))
                .take(MEMBERS)
                .collect()
        };
        let mut classes: Vec<Vec<u32>> = cuts
            .windows(2)
            .map(class)
            .chain(named.iter().map(|&code| vec![code]))
            .filter(|class| !class.is_empty())
            .collect();
        classes.sort_by_key(|class| !(97..123).contains(&class[0]));
        Alphabet { classes, is_symmetric }
    }

    pub(super) fn plainest(&self) -> u32 {
        self.classes[0][0]
    }

    /// The characters to try: of each class the members that are `used`, and `fresh` others. The flag says
    /// whether every other character would behave like one of these.
    pub(super) fn candidates(&self, used: impl Fn(u32) -> bool, fresh: usize) -> (Vec<u32>, bool) {
        let mut candidates = Vec::new();
        let mut whole = self.is_symmetric;
        for class in &self.classes {
            let taken = class.iter().take_while(|&&code| used(code)).count();
            whole &= taken < MEMBERS;
            candidates.extend(class.iter().take(taken + fresh));
        }
        (candidates, whole)
    }
}
