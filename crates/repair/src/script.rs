//! A script, and the edits that may repair it.

use std::collections::BTreeSet;

use results::FormulaId;
use runner::Source;
use smtlib::Dialect;
use smtlib::script::{self, Layout, Quantifier, Splice};
use twox_hash::XxHash3_64;
use wording::counted;

rows::words! {
    /// The kinds of repair, from the one that is easiest to carry back to a verifier's source.
    Kind {
        Option = "option",
        Axioms = "axioms",
        Instances = "instances",
        Cores = "cores",
    }
}

/// Some changes to one script. Without any it is the script itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Each with its value.
    pub(crate) options: Vec<(String, String)>,
    /// Positions of premises.
    pub(crate) left_out: BTreeSet<usize>,
    /// It leaves out what is in no core, and is better told by what it keeps.
    pub(crate) keeps_cores: bool,
    /// The position of each quantifier, and the assertion of its instance.
    pub(crate) instances: Vec<(usize, Splice)>,
}

/// An edit in words that fit other scripts of the same verifier too.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Portable {
    options: Vec<(String, String)>,
    /// The assertions that have these are left out.
    qids: Vec<String>,
}

pub struct Script<'a> {
    pub(crate) text: &'a [u8],
    dialect: Dialect,
    pub(crate) layout: Layout<'a>,
    pub(crate) quantifiers: Vec<Quantifier>,
}

impl Edit {
    /// The last of the kinds that it has.
    pub fn kind(&self) -> Kind {
        match self {
            Edit { keeps_cores: true, .. } => Kind::Cores,
            Edit { instances, .. } if !instances.is_empty() => Kind::Instances,
            Edit { left_out, .. } if !left_out.is_empty() => Kind::Axioms,
            _ => Kind::Option,
        }
    }

    /// It and the option of `other`, unless it sets that option already.
    pub(crate) fn with_option(&self, other: &Edit) -> Option<Edit> {
        let is_new = self.options.iter().all(|(own, _)| *own != other.options[0].0);
        is_new.then(|| Edit { options: [&self.options[..], &other.options].concat(), ..self.clone() })
    }

    /// Smaller is better.
    pub(crate) fn size(&self) -> (Kind, usize) {
        (self.kind(), self.options.len() + self.left_out.len() + self.instances.len())
    }
}

fn setting((option, value): &(String, String)) -> String {
    format!("set {option}={value}")
}

impl Portable {
    pub fn in_words(&self) -> String {
        let left_out = (!self.qids.is_empty()).then(|| format!("leave out {}", self.qids.join(", ")));
        Vec::from_iter(left_out.into_iter().chain(self.options.iter().map(setting))).join(" and ")
    }
}

impl<'a> Script<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Script<'a> {
        let text = smtlib::without_bom(text);
        Script { text, dialect, layout: Layout::of(text), quantifiers: script::quantifiers(text) }
    }

    pub fn queries(&self) -> usize {
        self.layout.query_count()
    }

    /// The whole script after `edit`. Each line keeps its number.
    pub fn edited(&self, edit: &Edit) -> Vec<u8> {
        let mut splices =
            Vec::from_iter(edit.left_out.iter().filter_map(|&one| self.layout.leaving_out(one)));
        splices.extend(edit.instances.iter().map(|(_, splice)| splice.clone()));
        splices.sort_by_key(|(bytes, _)| bytes.start);
        let set = |text: Vec<u8>, (option, value): &(String, String)| {
            smtlib::perturb::with_option(&text, option, value)
        };
        edit.options.iter().fold(script::spliced(self.text, splices), set)
    }

    /// Its first `queries` after `edit`. Equal texts get equal ids.
    pub(crate) fn source(&self, edit: &Edit, queries: usize) -> Source {
        let content = script::up_to_query(&self.edited(edit), queries).to_vec();
        let hash = XxHash3_64::oneshot_with_seed(self.dialect as u64, &content);
        Source { formula: FormulaId(hash as i64), dialect: self.dialect, content }
    }

    pub(crate) fn premise_of(&self, quantifier: usize) -> Option<usize> {
        self.layout.premise_around(self.quantifiers[quantifier].variables.start)
    }

    fn qid(&self, quantifier: usize) -> Option<String> {
        self.quantifiers[quantifier].qid(self.text).map(|qid| String::from_utf8_lossy(qid).into())
    }

    /// That of its first quantifier.
    fn qid_of_premise(&self, premise: usize) -> Option<String> {
        let term = &self.layout.premises[premise].term;
        let first = self.quantifiers.partition_point(|quantifier| quantifier.variables.start < term.start);
        self.quantifiers.get(first).filter(|quantifier| term.contains(&quantifier.variables.start))?;
        self.qid(first)
    }

    /// The line and the `:qid` of what `edit` leaves out or instantiates, or of the cores that it keeps of the query at
    /// `position`.
    pub fn places(&self, edit: &Edit, position: usize) -> BTreeSet<(usize, Option<String>)> {
        let mut premises = self.layout.premises_at(position);
        premises.retain(|premise| edit.left_out.contains(premise) != edit.keeps_cores);
        let of_premises =
            premises.into_iter().map(|one| (self.layout.premises[one].line, self.qid_of_premise(one)));
        let of_instances = edit.instances.iter().map(|&(one, _)| (self.quantifiers[one].line, self.qid(one)));
        of_premises.chain(of_instances).collect()
    }

    /// What `edit` does to the query at `position`.
    pub fn in_words(&self, edit: &Edit, position: usize) -> String {
        let all = self.layout.premises_at(position).len();
        let of_text = match edit.kind() {
            Kind::Option => None,
            Kind::Axioms => Some(format!("leave out {}", counted(edit.left_out.len(), "assertion"))),
            Kind::Instances => Some(format!("add {}", counted(edit.instances.len(), "instance"))),
            Kind::Cores => {
                Some(format!("keep {} of {}", all - edit.left_out.len(), counted(all, "assertion")))
            }
        };
        Vec::from_iter(of_text.into_iter().chain(edit.options.iter().map(setting))).join(" and ")
    }

    pub fn portable(&self, edit: &Edit) -> Option<Portable> {
        let qids = edit.left_out.iter().map(|&premise| self.qid_of_premise(premise)).collect::<Option<_>>();
        Some(Portable { options: edit.options.clone(), qids: qids.filter(|_| edit.kind() <= Kind::Axioms)? })
    }

    pub fn edit_of(&self, portable: &Portable) -> Edit {
        let is_meant =
            |&premise: &usize| self.qid_of_premise(premise).is_some_and(|qid| portable.qids.contains(&qid));
        let left_out = (0..self.layout.premises.len()).filter(is_meant).collect();
        Edit { options: portable.options.clone(), left_out, ..Edit::default() }
    }
}
