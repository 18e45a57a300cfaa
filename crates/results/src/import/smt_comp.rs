//! The JSON in which SMT-COMP has published its results since 2024: an object with a list `results`. Its list of
//! benchmarks is an object with the lists `incremental` and `non_incremental`.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::rows::Subject;
use super::{Measured, Parsed, Results, library_folder, opening};
use crate::{Answer, ModelValidity, Track};

/// A string that is copied only if it has an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Benchmark<'a> {
    incremental: bool,
    #[serde(borrow)]
    logic: Text<'a>,
    family: Vec<Text<'a>>,
    name: Text<'a>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    track: Text<'a>,
    solver: Text<'a>,
    file: Benchmark<'a>,
    result: Text<'a>,
    wallclock_time: f64,
    cpu_time: Option<f64>,
    /// In bytes.
    memory_usage: Option<f64>,
    /// In the track of unsat cores it is the size of the core.
    nb_answers: Option<i64>,
}

/// An entry of the list of benchmarks.
#[derive(Deserialize)]
struct Listed<'a> {
    #[serde(borrow)]
    file: Benchmark<'a>,
    status: Option<Text<'a>>,
    asserts: Option<u32>,
    check_sats: Option<u32>,
}

pub(super) fn fits(text: &str) -> bool {
    opening(text).starts_with('{') && (opening(text).contains("\"results\"") || is_list_of_benchmarks(text))
}

pub(super) fn is_list_of_benchmarks(text: &str) -> bool {
    let first_key = opening(text).strip_prefix('{').unwrap_or_default().trim_start();
    ["\"incremental\"", "\"non_incremental\""].iter().any(|key| first_key.starts_with(key))
}

impl Benchmark<'_> {
    /// `path` is a buffer.
    fn subject<'a>(&'a self, path: &'a mut String) -> Subject<'a> {
        path.replace_range(.., library_folder(self.incremental));
        [&self.logic]
            .into_iter()
            .chain(&self.family)
            .chain([&self.name])
            .for_each(|part| path.extend(["/", &part.0]));
        Subject { path, logic: &self.logic.0, ..Subject::default() }
    }
}

impl Listed<'_> {
    fn add_to(&self, results: &mut Results, path: &mut String) -> Parsed<()> {
        let measured = Measured {
            expected: self.status.as_ref().and_then(|status| Answer::named(&status.0)?.decided()),
            stated_assertions: self.asserts,
            stated_queries: self.check_sats,
            ..Measured::default()
        };
        results.is_list_of_benchmarks = true;
        results.add(Subject { solver: "list", ..self.file.subject(path) }, measured)
    }
}

impl Entry<'_> {
    fn measured(&self) -> Parsed<Measured> {
        let track = &*self.track.0;
        let result = &*self.result.0;
        let (answer, model_check) = match result {
            "sat" if track == "ModelValidation" => (Answer::Sat, Some(ModelValidity::Valid)),
            "ModelUnsat" => (Answer::Sat, Some(ModelValidity::Invalid)),
            _ if result.starts_with("Model") => (Answer::Sat, Some(ModelValidity::Undecided)),
            "UnsatCoreNotValidated" => (Answer::Unsat, None),
            "OutOfMemory" => (Answer::Memout, None),
            // The competition keeps how many queries were answered, and not what was said.
            "incremental" | "IncrementalError" => (Answer::Unknown, None),
            _ => (super::answer(result)?, None),
        };
        let count = self.nb_answers.and_then(|count| count.try_into().ok());
        Ok(Measured {
            answer,
            seconds: Some(self.wallclock_time),
            cpu_seconds: self.cpu_time,
            peak_memory: self.memory_usage.map(|bytes| bytes as i64),
            model_check,
            queries: (track == "Incremental")
                .then(|| [count.unwrap_or(0), u32::from(result == "IncrementalError")]),
            track: Track::called(track),
            core_size: count.filter(|_| track == "UnsatCore" && answer == Answer::Unsat),
            has_refuted_core: result == "UnsatCoreNotValidated",
            ..Measured::default()
        })
    }

    /// `path` is a buffer.
    fn add_to(&self, results: &mut Results, path: &mut String) -> Parsed<()> {
        let subject = Subject { solver: &self.solver.0, track: &self.track.0, ..self.file.subject(path) };
        results.add(subject, self.measured()?)
    }
}

/// Adds each entry as it is read, so that the list is never in memory.
struct Adder<'a> {
    results: &'a mut Results,
    reads_benchmarks: bool,
}

impl<'de> Visitor<'de> for Adder<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("SMT-COMP's list `results`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(Text(key)) = fields.next_key()? {
            let reads_benchmarks = matches!(&*key, "incremental" | "non_incremental");
            if key == "results" || reads_benchmarks {
                fields.next_value_seed(Adder { results: self.results, reads_benchmarks })?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut path = String::new();
        if self.reads_benchmarks {
            while let Some(entry) = entries.next_element::<Listed>()? {
                entry.add_to(self.results, &mut path).map_err(A::Error::custom)?;
            }
        } else {
            while let Some(entry) = entries.next_element::<Entry>()? {
                entry.add_to(self.results, &mut path).map_err(A::Error::custom)?;
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Adder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, list: D) -> Result<(), D::Error> {
        list.deserialize_seq(self)
    }
}

pub(super) fn read(text: &str, results: &mut Results) -> Parsed<()> {
    let mut document = serde_json::Deserializer::from_str(text);
    let read =
        document.deserialize_map(Adder { results, reads_benchmarks: false }).and_then(|()| document.end());
    read.map_err(|cause| format!("as SMT-COMP's JSON: {cause}"))
}
