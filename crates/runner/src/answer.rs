//! What a solver's output and its way of ending amount to.

use results::Answer;

use crate::process::{End, Reply};

/// The answer of `reply`, and what the solver printed after that.
pub(crate) fn answer_of(reply: &Reply) -> (Answer, &[u8]) {
    let said = match reply.end {
        End::Timeout | End::CpuTimeout => return (Answer::Timeout, &[]),
        End::Memout => return (Answer::Memout, &[]),
        End::Flood => return (Answer::Error, &[]),
        End::Exited(_) | End::Replied => first_answer(&reply.stdout),
    };
    let mentions = |text: &str| {
        [&reply.stdout, &reply.stderr]
            .iter()
            .any(|output| memchr::memmem::find(output, text.as_bytes()).is_some())
    };
    match said {
        Some(answer) => answer,
        None if ["out of memory", "bad_alloc", "OutOfMemoryError"].into_iter().any(mentions) => {
            (Answer::Memout, &[])
        }
        None if mentions("interrupted by timeout") => (Answer::Timeout, &[]),
        None => (Answer::Error, &[]),
    }
}

/// z3 skips a command that it refuses and answers all the same, so an error before the answer voids it.
fn first_answer(output: &[u8]) -> Option<(Answer, &[u8])> {
    let mut read = 0;
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        read += line.len();
        let line = line.trim_ascii();
        if line.starts_with(b"(error") {
            return None;
        }
        let answer = std::str::from_utf8(line).ok().and_then(Answer::named);
        if let Some(answer) = answer.filter(|&answer| answer != Answer::Error) {
            return Some((answer, &output[read..]));
        }
    }
    None
}

/// Whether `output` has a whole line with an answer or an error.
pub(crate) fn has_answer(output: &[u8]) -> bool {
    output.ends_with(b"\n")
        && (first_answer(output).is_some() || memchr::memmem::find(output, b"(error").is_some())
}
