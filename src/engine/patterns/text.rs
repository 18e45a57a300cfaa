//! `term_text(formula, node)` in SQL.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, StringViewArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use foldhash::HashMap;
use parking_lot::Mutex;
use patterns::{Term, Terms, term_text};

use super::{Searches, TERM_TEXT, USUAL_WIDTH, external};
use crate::error::{Error, Result};
use crate::store::{FormulaId, FormulaSet, NodeColumns, Nodes};

/// The greatest bound that may be asked for.
pub(crate) const MAX_WIDTH: usize = 1 << 20;

/// A formula of so many terms has its rows in many batches, and is kept from one to the next.
const LARGE_FORMULA: Term = 50_000;

struct TermText {
    searches: Arc<Searches>,
    signature: Signature,
    /// The latest groups with a large formula, one for each thread.
    kept: Mutex<Vec<Arc<Nodes>>>,
}

/// A row of the arguments, with its node and its bound.
type Request = (usize, Term, usize);

fn texts_in(nodes: &Nodes, requests: &HashMap<FormulaId, Vec<Request>>) -> Vec<(usize, String)> {
    let mut texts = Vec::new();
    for terms in nodes.formulas() {
        let of_terms =
            requests.get(&terms.formula).into_iter().flatten().filter(|&&(_, term, _)| terms.has(term));
        texts.extend(of_terms.map(|&(row, term, width)| (row, term_text(&terms, term, width))));
    }
    texts
}

impl TermText {
    fn texts(&self, arguments: &[ColumnarValue]) -> Result<StringViewArray> {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let columns = Vec::from_iter(arrays.iter().map(|array| array.as_primitive::<Int64Type>()));
        let mut requests: HashMap<FormulaId, Vec<Request>> = HashMap::default();
        for (row, (formula, node)) in columns[0].iter().zip(columns[1]).enumerate() {
            let width = columns.get(2).map_or(USUAL_WIDTH as i64, |widths| widths.value(row));
            if !(1..=MAX_WIDTH as i64).contains(&width) {
                return Err(Error::Usage(format!(
                    "the bound of `{TERM_TEXT}` must lie between 1 and {MAX_WIDTH}"
                )));
            }
            let is_stored = |id: &i64| (0..self.searches.snapshot.manifest.next_formula).contains(id);
            if let Some((formula, term)) =
                formula.filter(is_stored).zip(node.and_then(|node| Term::try_from(node).ok()))
            {
                requests.entry(FormulaId(formula)).or_default().push((row, term, width as usize));
            }
        }
        let mut texts = vec![None; arrays[0].len()];
        let mut fill =
            |found: Vec<(usize, String)>| found.into_iter().for_each(|(row, text)| texts[row] = Some(text));
        let kept = self.kept.lock().clone();
        for nodes in kept {
            fill(texts_in(&nodes, &requests));
            nodes.formulas().for_each(|terms| _ = requests.remove(&terms.formula));
        }
        let in_group = |nodes: Nodes| {
            let texts = texts_in(&nodes, &requests);
            if nodes.formulas().any(|terms| terms.end() >= LARGE_FORMULA) {
                let mut kept = self.kept.lock();
                kept.insert(0, nodes.into());
                kept.truncate(rayon::current_num_threads());
            }
            texts
        };
        let wanted: FormulaSet = requests.keys().copied().collect();
        self.searches.each_group(&wanted, NodeColumns::OF_TEXT, in_group)?.into_iter().for_each(fill);
        Ok(texts.into_iter().collect())
    }
}

impl ScalarUDFImpl for TermText {
    fn name(&self) -> &str {
        TERM_TEXT
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(DataType::Utf8View)
    }

    fn invoke_with_args(&self, arguments: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        Ok(ColumnarValue::Array(Arc::new(self.texts(&arguments.args).map_err(external)?)))
    }
}

impl std::fmt::Debug for TermText {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(TERM_TEXT)
    }
}

impl PartialEq for TermText {
    fn eq(&self, other: &TermText) -> bool {
        Arc::ptr_eq(&self.searches, &other.searches)
    }
}

impl Eq for TermText {}

impl Hash for TermText {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.searches).hash(hasher);
    }
}

pub(super) fn function(searches: Arc<Searches>) -> ScalarUDF {
    let forms = [2, 3].map(|count| TypeSignature::Exact(vec![DataType::Int64; count]));
    TermText {
        searches,
        signature: Signature::one_of(forms.into(), Volatility::Stable),
        kept: Mutex::default(),
    }
    .into()
}
