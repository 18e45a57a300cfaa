//! Formulas and terms as Python objects. Their doc comments are their docstrings.

use parking_lot::Mutex;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyInt, PyList, PyString, PyTuple};
use smtquery::{Error, Filling, NewTerm};

use crate::errors::Failure;
use crate::options::dialect;

/// Tuples in a new term may nest this deep.
const MAX_DEPTH: usize = 1000;

/// A script that has been read. Its definitions and `let`s are expanded, and equal terms are one.
#[pyclass(frozen, module = "smtquery")]
pub(crate) struct Formula(pub(crate) smtquery::Formula);

/// A term of a formula, as a row of the table `nodes` describes it.
#[pyclass(frozen, eq, hash, module = "smtquery")]
#[derive(PartialEq, Hash)]
pub(crate) struct Term(smtquery::Term);

/// A term that a pattern matches. `match["x"]` is what stands in the hole `?x`.
#[pyclass(frozen, module = "smtquery")]
pub(crate) struct Match(smtquery::Match);

/// One `check-sat` of a formula.
#[pyclass(frozen, module = "smtquery")]
pub(crate) struct Query(smtquery::Query);

/// The formulas of the instances that an extractor gets. It can be iterated once.
#[pyclass(frozen, module = "smtquery")]
pub(crate) struct Formulas(pub(crate) Mutex<smtquery::Formulas>);

fn wrapped(terms: Vec<smtquery::Term>) -> Vec<Term> {
    terms.into_iter().map(Term).collect()
}

/// Reads an SMT-LIB script. `dialect` is "legacy" for 2.5, "standard" for 2.6, or "auto".
#[pyfunction]
#[pyo3(signature = (text, dialect = "auto"))]
pub(crate) fn parse(text: &Bound<'_, PyAny>, dialect: &str) -> Result<Formula, Failure> {
    let script = match text.cast::<PyBytes>() {
        Ok(bytes) => bytes.as_bytes(),
        Err(_) => text.cast::<PyString>().map_err(PyErr::from)?.to_str()?.as_bytes(),
    };
    let dialect = self::dialect(dialect)?;
    Ok(Formula(text.py().detach(|| smtquery::Formula::parse(script, dialect))?))
}

/// The SMT-LIB literal for a string, with its quotes and escapes.
#[pyfunction]
pub(crate) fn literal(value: &str) -> String {
    NewTerm::literal(value)
}

fn new_term(value: &Bound<'_, PyAny>, depth: usize) -> Result<NewTerm, Failure> {
    if depth > MAX_DEPTH {
        return Err(
            Error::Usage(format!("a new term is past the limit of {MAX_DEPTH} levels of nesting")).into()
        );
    }
    Ok(if let Ok(term) = value.cast::<Term>() {
        NewTerm::Term(term.get().0.clone())
    } else if value.is_instance_of::<PyBool>() {
        NewTerm::Text(value.is_truthy()?.to_string())
    } else if value.is_instance_of::<PyInt>() && value.lt(0)? {
        NewTerm::Text(format!("(- {})", value.abs()?))
    } else if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyString>() {
        NewTerm::Text(value.to_string())
    } else if (value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>()) && !value.is_empty()? {
        NewTerm::List(value.try_iter()?.map(|item| new_term(&item?, depth + 1)).collect::<Result<_, _>>()?)
    } else {
        let kinds = "a Term, SMT-LIB text, a bool, an int or a tuple such as (\"not\", term)";
        return Err(PyTypeError::new_err(format!("a new term is {kinds}, not {}", value.repr()?)).into());
    })
}

#[pymethods]
impl Formula {
    /// The instance that it is of, or None if it was parsed.
    #[getter]
    fn name(&self) -> Option<&str> {
        self.0.name()
    }

    /// The logic that it states, if any.
    #[getter]
    fn logic(&self) -> Option<String> {
        self.0.logic()
    }

    /// The term of each `assert`, whatever its scope.
    #[getter]
    fn assertions(&self) -> Vec<Term> {
        wrapped(self.0.assertions())
    }

    /// The constants that it declares. The `value` of each is its name.
    #[getter]
    fn variables(&self) -> Vec<Term> {
        wrapped(self.0.variables())
    }

    /// Its queries, in their order.
    #[getter]
    fn queries(&self) -> Vec<Query> {
        self.0.queries().into_iter().map(Query).collect()
    }

    /// Each distinct term once, children first.
    fn terms(&self) -> Vec<Term> {
        wrapped(self.0.terms())
    }

    /// The distinct terms that a pattern such as "(bvadd ?x (bvneg ?x))" matches, children first.
    fn matches(&self, py: Python<'_>, pattern: &str) -> Result<Vec<Match>, Failure> {
        Ok(py.detach(|| self.0.matches(pattern))?.into_iter().map(Match).collect())
    }

    /// Whether the first query holds under a model, or None if the evaluator cannot tell.
    ///
    /// The model is a solver's reply to `get-model`, or a dict from names to bool, int, Fraction or str. A str for a
    /// variable that is no string is SMT-LIB text.
    fn evaluate(this: &Bound<'_, Self>, model: &Bound<'_, PyAny>) -> Result<Option<bool>, Failure> {
        let text: String =
            this.py().import("smtquery._models")?.call_method1("model_text", (this, model))?.extract()?;
        Ok(this.get().0.evaluate(&text)?)
    }

    /// A new formula in which each term is what `function` returns for it, or stays if that is None.
    ///
    /// The function gets children first, and a term with its new children. It returns a Term, SMT-LIB text, a bool,
    /// an int, or a tuple of these such as `("not", term)`. A new term must have the sort of the old one.
    fn rewrite(&self, function: &Bound<'_, PyAny>) -> Result<Formula, Failure> {
        let rule = |term| {
            let new = function.call1((Term(term),))?;
            (!new.is_none()).then(|| new_term(&new, 0)).transpose()
        };
        self.0.rewrite(rule).map(Formula)
    }

    fn __str__(&self) -> Result<String, Failure> {
        Ok(self.0.to_smtlib()?)
    }

    fn __repr__(&self) -> String {
        format!(
            "<Formula {}with {} assertions>",
            self.0.name().map(|name| format!("{name} ")).unwrap_or_default(),
            self.0.assertions().len()
        )
    }
}

#[pymethods]
impl Term {
    /// Its number in its formula.
    #[getter]
    fn node(&self) -> usize {
        self.0.node()
    }

    /// The standard name of the operator, or "variable", "bound", "string", "numeral", "constant" or "apply".
    #[getter]
    fn op(&self) -> String {
        self.0.op()
    }

    /// The sort, as SMT-LIB writes it.
    #[getter]
    fn sort(&self) -> String {
        self.0.sort()
    }

    /// A name, the digits of a numeral, the text of a literal, or the indices of an operator.
    #[getter]
    fn value(&self) -> Option<String> {
        self.0.value()
    }

    /// The arguments. Those of a quantifier are its variables and then its body.
    #[getter]
    fn children(&self) -> Vec<Term> {
        wrapped(self.0.children())
    }

    fn __str__(&self) -> Result<String, Failure> {
        Ok(self.0.to_smtlib()?)
    }

    fn __repr__(&self) -> String {
        let value = self.0.value().map(|value| format!(" {value}")).unwrap_or_default();
        format!("<Term {}: {}{value}, {}>", self.0.node(), self.0.op(), self.0.sort())
    }
}

#[pymethods]
impl Match {
    /// The whole term.
    #[getter]
    fn term(&self) -> Term {
        Term(self.0.term.clone())
    }

    /// How often it occurs in the expanded assertions.
    #[getter]
    fn occurrences(&self) -> i64 {
        self.0.occurrences
    }

    /// By the name of each hole a Term, a list of them, an int for an index, or a str for a function or a sort.
    #[getter]
    fn holes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let holes = PyDict::new(py);
        for (name, filling) in self.0.holes.iter().cloned() {
            match filling {
                Filling::Term(term) => holes.set_item(name, Term(term))?,
                Filling::Terms(terms) => holes.set_item(name, wrapped(terms))?,
                Filling::Number(digits) => holes.set_item(name, py.get_type::<PyInt>().call1((digits,))?)?,
                Filling::Text(text) => holes.set_item(name, text)?,
            }
        }
        Ok(holes)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.holes(py)?.as_any().get_item(name)
    }

    fn __repr__(&self) -> String {
        format!("<Match of {}>", self.term().__repr__())
    }
}

#[pymethods]
impl Query {
    /// The `:status` that the script gives it, if any.
    #[getter]
    fn status(&self) -> Option<&'static str> {
        self.0.status()
    }

    /// Its line in the script.
    #[getter]
    fn line(&self) -> u32 {
        self.0.line()
    }

    /// What must hold for it: the assertions that are live, and then its assumptions.
    #[getter]
    fn assertions(&self) -> Vec<Term> {
        wrapped(self.0.assertions())
    }
}

#[pymethods]
impl Formulas {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> Result<Option<Formula>, Failure> {
        let next = py.detach(|| self.0.lock().next());
        Ok(next.transpose()?.map(Formula))
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        py.detach(|| self.0.lock().left())
    }
}
