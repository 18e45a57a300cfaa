//! A form whose fields are the parameters of its page, so that each state has its address.

use askama::Template;

use super::filter::MODES;
use super::message::Request;
use crate::response::html::Item;

pub(super) enum Field {
    Hidden {
        name: &'static str,
        value: String,
    },
    Text {
        label: &'static str,
        name: &'static str,
        value: String,
        example: &'static str,
    },
    /// Each option has its value and its text.
    Choice {
        label: &'static str,
        name: &'static str,
        value: String,
        options: Vec<(String, String)>,
    },
    Checks {
        name: &'static str,
        options: Vec<(String, bool)>,
    },
}

/// Fields for a form that another template has.
#[derive(Template)]
#[template(path = "fields.html")]
pub(super) struct Fields {
    pub(super) fields: Vec<Field>,
}

#[derive(Template)]
#[template(path = "form.html")]
pub(super) struct Form<'a> {
    pub(super) action: &'a str,
    /// Other views of the same choice, each with whether it is this one.
    pub(super) tabs: Vec<(Item, bool)>,
    pub(super) fields: Vec<Field>,
}

impl Field {
    pub(super) fn text(
        request: &Request,
        label: &'static str,
        name: &'static str,
        example: &'static str,
    ) -> Field {
        Field::Text { label, name, value: request.get(name).unwrap_or_default().into(), example }
    }

    /// For the time limit and the mode.
    pub(super) fn of_runs(request: &Request) -> [Field; 2] {
        [
            Field::text(request, "Time limit", "timeout", "that of most runs"),
            Field::choice("Runs", "mode", request.get("mode"), None, MODES.map(|(name, ..)| name)),
        ]
    }

    /// `nothing` is what the option without a value says, if there is to be one.
    pub(super) fn choice(
        label: &'static str,
        name: &'static str,
        value: Option<&str>,
        nothing: Option<&str>,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Field {
        let options = values.into_iter().map(|choice| (choice.to_string(), choice.to_string()));
        let mut options: Vec<_> =
            nothing.map(|text| (String::new(), text.into())).into_iter().chain(options).collect();
        // An address may have a value that the list lacks, and sending the form again must not lose it.
        options.extend(
            value
                .filter(|&value| options.iter().all(|(choice, _)| choice != value))
                .map(|choice| (choice.into(), choice.into())),
        );
        Field::Choice { label, name, value: value.unwrap_or_default().into(), options }
    }
}
