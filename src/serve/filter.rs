//! The parameters that choose instances, as QLANG.

use crate::Instances;
use crate::qlang::quoted;
use crate::serve::links::word;
use crate::serve::message::Request;

/// The parameters `set`, `logic`, `family` and `search`, and any number of conditions as `where`.
pub(crate) fn instances(request: &Request) -> Instances {
    let equal = ["logic", "family"]
        .into_iter()
        .filter_map(|column| Some(format!("{column} = {}", word(request.get(column)?))));
    let escaped = |text: &str| text.trim().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    let search =
        request.get("search").map(|text| format!("name Like {}", quoted(&format!("%{}%", escaped(text)))));
    let mut conditions: Vec<String> = equal.chain(search).collect();
    for own in request.all("where").map(str::trim) {
        let has_or = own.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("or"));
        conditions.push(if has_or { format!("({own})") } else { own.into() });
    }
    Instances {
        from: request.get("set").map(word),
        condition: (!conditions.is_empty()).then(|| conditions.join(" And ")),
    }
}
