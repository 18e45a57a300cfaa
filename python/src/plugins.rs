//! Python functions as plugins of the library.

use std::sync::Arc;

use pyo3::prelude::*;
use smtquery::{Callback, CallbackError, Plugin};

use crate::call::run_plugin;
use crate::formula::{Formula, Formulas};
use crate::rows::batch_of;

/// The kind, the name, the description, the version and the function, whose results `smtquery._plugins` has checked.
pub(crate) type Definition = (String, String, String, Option<String>, Py<PyAny>);

/// Calls `function` on what `argument` makes of the input, and gives what `result` makes of its return value.
fn callback<In: Send + 'static, Argument: for<'py> IntoPyObject<'py> + 'static, Out: Send + 'static>(
    function: Py<PyAny>,
    argument: fn(In) -> Argument,
    result: fn(Bound<'_, PyAny>) -> PyResult<Out>,
) -> Arc<dyn Fn(In) -> Result<Out, CallbackError> + Send + Sync> {
    let function = Arc::new(function);
    Arc::new(move |input| {
        let function = function.clone();
        run_plugin(move |py| result(function.bind(py).call1((argument(input),))?))
    })
}

fn formulas(list: Bound<'_, PyAny>) -> PyResult<Vec<smtquery::Formula>> {
    list.try_iter()?.map(|item| Ok(item?.cast::<Formula>()?.get().0.clone())).collect()
}

pub(crate) fn plugin((kind, name, about, version, function): Definition) -> Plugin {
    let callback = match kind.as_str() {
        "predicate" => Callback::Predicate(callback(function, Formula, |value| value.is_truthy())),
        "feature" => Callback::Feature(callback(function, Formula, |value| value.extract())),
        "function" => Callback::Function(callback(function, Formula, formulas)),
        _ => Callback::Extractor(callback(
            function,
            |all| Formulas(parking_lot::Mutex::new(all)),
            |table| (!table.is_none()).then(|| batch_of(&table)).transpose(),
        )),
    };
    let mut plugin = Plugin::new(&name, callback);
    plugin.about = about;
    plugin.version = version;
    plugin
}
