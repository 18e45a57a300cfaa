mod adapting;
mod checking;
mod extensions;
mod in_place;
mod logics;
mod models;
mod printing;
mod reading;
mod scripts;

use crate::{Dialect, Formula, Printer, read};

pub(crate) fn formula(script: &str) -> Formula {
    read(script.as_bytes(), Dialect::Standard).unwrap_or_else(|error| panic!("{error} in {script}"))
}

fn printed(script: &str) -> String {
    Printer::new(&formula(script)).script().unwrap()
}
