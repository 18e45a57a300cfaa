use super::*;
use crate::Answer::{Error, Memout, Sat, Timeout, Unknown, Unsat};
use crate::{ModelValidity, Purpose};

fn read(text: &str) -> Results {
    let mut results = Results::default();
    assert_eq!(results.read(text), Ok(true));
    results
}

fn answers(results: &Results) -> Vec<Answer> {
    results.rows.iter().map(|row| row.measured.answer).collect()
}

fn competition(rows: &[(&str, &str)]) -> String {
    let entry = |(track, result): &(&str, &str)| {
        serde_json::json!({
            "track": track, "solver": "a+b", "result": result, "nb_answers": 7,
            "file": { "incremental": *track == "Incremental", "logic": "QF_BV", "family": ["f", "g"], "name": "\"x\".smt2" },
            "cpu_time": 3.0, "wallclock_time": 1.5, "memory_usage": 2048.0,
        })
    };
    serde_json::json!({ "results": rows.iter().map(entry).collect::<Vec<_>>() }).to_string()
}

#[test]
fn the_tracks_of_the_competition_stay_apart_and_keep_their_measurements() {
    let results = read(&competition(&[
        ("SingleQuery", "sat"),
        ("Parallel", "OutOfMemory"),
        ("ModelValidation", "ModelUnsat"),
        ("UnsatCore", "unsat"),
        ("Incremental", "Timeout"),
        ("Incremental", "IncrementalError"),
    ]));
    assert_eq!(answers(&results), [Sat, Memout, Sat, Unsat, Timeout, Unknown]);
    assert_eq!(results.files[0].path, "non-incremental/QF_BV/f/g/\"x\".smt2");
    let purposes: Vec<Purpose> = results.solvers.keys().map(|solver| solver.purpose).collect();
    assert_eq!(
        purposes,
        [Purpose::PLAIN, Purpose::PLAIN, Purpose::PLAIN, Purpose::PLAIN, Purpose::INCREMENTAL]
    );
    let [first, _, invalid, core, late, wrong] = [0, 1, 2, 3, 4, 5].map(|row| results.rows[row].measured);
    assert_eq!((first.seconds, first.cpu_seconds, first.peak_memory), (Some(1.5), Some(3.0), Some(2048)));
    assert_eq!(invalid.model_check, Some(ModelValidity::Invalid));
    assert_eq!([core.queries, late.queries, wrong.queries], [None, Some([7, 0]), Some([7, 1])]);
}

#[test]
fn a_faulty_or_truncated_file_of_the_competition_is_refused() {
    let odd = Results::default().read(&competition(&[("SingleQuery", "maybe")]));
    assert!(odd.unwrap_err().contains("`maybe`"));
    let whole = competition(&[("SingleQuery", "sat")]);
    assert!(Results::default().read(&whole[..whole.len() - 2]).unwrap_err().contains("EOF"));
}

#[test]
fn a_pair_of_starexec_gets_its_answer_from_its_result_and_its_status() {
    let results = read(
        "pair id,benchmark,solver,configuration,status,cpu time,wallclock time,memory usage,result,expected\n\
         1,Main Track/QF_S/f/a.smt2,s,default,complete,1,2,4.0,sat,unsat\n\
         2,Main Track/QF_S/f/a.smt2,s,fast,timeout (cpu),9,9,0.0,starexec-unknown,starexec-unknown\n\
         3,mine/b.smt2,s,default,memout,1,1,4.0,starexec-unknown,-\n\
         4,mine/c.smt2,s,default,complete,1,1,4.0,starexec-unknown,-\n\
         5,mine/d.smt2,s,default,pending submission,-,-,-,--,-\n",
    );
    assert_eq!(answers(&results), [Sat, Timeout, Memout, Unknown]);
    assert_eq!(results.lines_without_answer, [6]);
    assert_eq!(results.files[0].path, "non-incremental/QF_S/f/a.smt2");
    assert_eq!(results.solvers.get_index(1).unwrap().0.variant, ["Main Track", "fast"]);
    let first = results.rows[0].measured;
    assert_eq!((first.seconds, first.peak_memory, first.expected), (Some(2.0), Some(4096), Some(Unsat)));
}

#[test]
fn benchexec_gives_answers_limits_and_expected_verdicts() {
    let run = |status: &str| {
        format!(
            "<run name='t.yml' files='[../a &amp; b.smt2]' expectedVerdict='false'><column title='cputime' value='0.5s'/>\
             <column title='status' value='{status}'/><column title='walltime' value='0.75s'/></run>\n"
        )
    };
    let runs = ["true", "false", "TIMEOUT (true)", "OUT OF MEMORY", "ERROR (1)", "unknown", "done"].map(run);
    let results = read(&format!(
        "<?xml version='1.0'?>\n<result tool='Z3' name='seq.all' block='all' timelimit='2s' memlimit='2097152B'>\n{}</result>",
        runs.concat()
    ));
    assert_eq!(answers(&results), [Sat, Unsat, Timeout, Memout, Error, Unknown]);
    assert_eq!(
        (results.files[0].path.as_str(), &results.lines_without_answer[..]),
        ("../a & b.smt2", &[9][..])
    );
    let (solver, limits) = results.solvers.first().unwrap();
    assert_eq!((solver.name.as_str(), solver.variant[1].as_str()), ("Z3", "seq"));
    assert_eq!(*limits, StatedLimits { seconds: None, cpu_seconds: Some(2.0), mebibytes: Some(2) });
    assert_eq!(results.rows[0].measured.expected, Some(Unsat));
}

#[test]
fn a_comma_is_a_decimal_mark_only_where_the_file_shows_it() {
    let times = |cells: [&str; 2]| {
        let text =
            format!("instance,solver,result,seconds\na,s,sat,\"{}\"\nb,s,sat,\"{}\"\n", cells[0], cells[1]);
        let mut results = Results::default();
        results.read(&text).map(|_| results.rows[0].measured.seconds)
    };
    assert_eq!(times(["1,500", "2,5"]), Ok(Some(1.5)));
    assert!(times(["1,500", "2"]).unwrap_err().starts_with("line 2: the time `1,500` is ambiguous"));
    assert!(times(["1,5", "2.5"]).unwrap_err().starts_with("line 3: the time `2.5` is ambiguous"));
    assert!(times(["-1", "2"]).unwrap_err().contains("not a time"));
}
