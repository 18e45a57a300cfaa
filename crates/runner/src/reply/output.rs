//! What a run keeps of a solver's output.

use results::Answer;
use smtlib::script;

use crate::process::End;
use crate::reply::{Conversation, marker_in};

/// So many bytes are kept of the end of each output.
const TAIL: usize = 4096;

/// It stands where output is left out.
const CUT: &str = "[earlier output is left out]";

/// All that the solver printed, but for our markers.
pub(crate) fn whole_output(conversation: &Conversation) -> String {
    let lines = conversation
        .reply
        .stdout
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| marker_in(line).is_none());
    String::from_utf8_lossy(&Vec::from_iter(lines.flatten().chain(&conversation.reply.stderr).copied()))
        .into()
}

/// As the column `runs.output` has it. `model` is the one that the run keeps.
pub(crate) fn kept_output(conversation: &Conversation, result: Answer, model: Option<&str>) -> String {
    let Conversation { reply, findings, .. } = conversation;
    let stdout = match &findings.said[..] {
        [only] if conversation.queries == 1 => {
            let (before, after) = reply.stdout.split_at(only.sequel.start);
            let before = if model.is_some() { &[] } else { before };
            tail(
                &[last_bytes(before), last_bytes(without_reply_on_model(after, only.answer, model))].concat(),
            )
        }
        _ => tail(&reply.stdout),
    };
    // The error that voids a run may be followed by much else.
    let fault = findings.fault.clone().filter(|fault| !stdout.contains(fault.as_str()));
    let ending = match reply.end {
        End::Flood => "stopped: more than 64 MiB of output".into(),
        End::CpuTimeout => "stopped at the limit on CPU time".into(),
        End::Exited(status) if result == Answer::Error || reply.signal().is_some() => status.to_string(),
        _ => String::new(),
    };
    // So may the first complaint on standard error, as when z3 lists all its options after a mistyped one.
    let first_line = reply.stderr.split(|&byte| byte == b'\n').next().filter(|_| reply.stderr.len() > TAIL);
    let first_line = first_line.map(|line| String::from_utf8_lossy(&line[..line.len().min(TAIL / 8)]).into());
    let mut parts =
        vec![fault.unwrap_or_default(), stdout, first_line.unwrap_or_default(), tail(&reply.stderr), ending];
    parts.retain(|part| !part.is_empty());
    String::from_utf8_lossy(&reply.without_file_name(parts.join("\n").into())).into()
}

/// The output after an answer, without what the solver said to our `get-model`.
fn without_reply_on_model<'a>(output: &'a [u8], answer: Answer, model: Option<&str>) -> &'a [u8] {
    let Some((_, first)) = script::commands(output).next() else { return output };
    let list = String::from_utf8_lossy(&output[first.clone()]);
    let is_refusal = list.starts_with("(error") && list.contains("model") && !list.contains("invalid");
    let is_candidate = answer == Answer::Unknown && list.contains("(define-fun");
    if is_refusal || is_candidate || model == Some(&list) { &output[first.end..] } else { output }
}

/// More than the tail, since markers will be taken out.
fn last_bytes(output: &[u8]) -> &[u8] {
    &output[output.len().saturating_sub(8 * TAIL)..]
}

fn tail(output: &[u8]) -> String {
    let lines = last_bytes(output).split_inclusive(|&byte| byte == b'\n');
    let text: Vec<u8> = lines.filter(|line| marker_in(line).is_none()).flatten().copied().collect();
    let kept = String::from_utf8_lossy(text[text.len().saturating_sub(TAIL)..].trim_ascii());
    let is_cut = text.len() > TAIL || output.len() > last_bytes(output).len();
    if is_cut { format!("{CUT}\n{kept}") } else { kept.into() }
}
