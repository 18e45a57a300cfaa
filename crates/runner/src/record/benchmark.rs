//! Pairs what a solver prints with the commands that it got, and writes each query with its answer as `:status`.
//!
//! We add nothing to the conversation, so an error does not say which command it is about. Once we cannot rule out
//! that a part of the problem was refused, or that an answer belongs to another command, all statuses are `unknown`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use files::{AtPath, FileError};
use results::Answer;
use smtlib::script::{self, CommandKind};

use super::splitting::Line;

/// Every solver knows these commands, so an `unsupported` is not about them.
const COMMON_COMMANDS: [&[u8]; 8] = [
    b"assert",
    b"check-sat",
    b"declare-const",
    b"declare-fun",
    b"declare-sort",
    b"define-fun",
    b"pop",
    b"push",
];

/// A command to which the solver has not replied yet.
enum Awaited {
    /// With the commands since the query before it.
    Query {
        before: Vec<u8>,
        command: Vec<u8>,
    },
    /// It prints one reply, or an error.
    Request,
    Echo {
        first_line: Vec<u8>,
        lines: usize,
    },
    /// It prints nothing, unless it is refused. The name of an option is that without its module.
    Setting {
        option: Option<String>,
    },
    /// It may print anything, an answer too, or send the output elsewhere.
    Anything,
}

/// What the next line of output continues.
#[derive(Default)]
enum Within {
    #[default]
    Nothing,
    Error,
    /// So many lists are open.
    Lists(isize),
    /// So many lines of an `echo` are to come.
    Echo(usize),
}

#[derive(Default)]
pub(super) struct Benchmark {
    path: PathBuf,
    /// It is made at the first query. Each query is written before the tool sees the answer, since a tool may kill
    /// its solver at any time after that.
    file: Option<File>,
    /// The commands since the last query.
    unwritten: Vec<u8>,
    awaited: VecDeque<Awaited>,
    /// How many at the start of `awaited` are known to be settings.
    leading_settings: usize,
    within: Within,
    /// Since the last answer, an error has been taken for the reply to a request.
    has_excused_error: bool,
    has_rare_command: bool,
    is_in_doubt: bool,
    /// The solver gets no more commands.
    has_ended: bool,
    /// The first failure to write. It must not disturb the tool.
    failure: Option<FileError>,
}

fn is_answer(word: &[u8]) -> Option<Answer> {
    let answer = Answer::named(std::str::from_utf8(word).ok()?)?;
    (answer.is_decided() || answer == Answer::Unknown).then_some(answer)
}

/// One spelling for a name or a message. z3 ignores case, and takes `-` for `_`.
fn spelling(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_lowercase().replace('-', "_")
}

/// What a command that only prints will print. `None` if that could be taken for an answer, or may be nothing.
fn awaited_request(tokens: &[&[u8]]) -> Option<Awaited> {
    let [_, name, arguments @ .., _] = tokens else { return None };
    if let (b"echo", [literal]) = (*name, arguments) {
        let text = String::from_utf8_lossy(literal.strip_prefix(b"\"")?.strip_suffix(b"\"")?);
        let first_line = text.split('\n').next()?.replace('"', "").trim().into();
        return Some(Awaited::Echo { first_line, lines: text.matches('\n').count() + 1 });
    }
    let prints_one_reply = (name.starts_with(b"get-") && *name != b"get-consequences")
        || [&b"eval"[..], b"simplify", b"labels"].contains(name);
    let names_answer =
        arguments.iter().any(|token| is_answer(spelling(token).trim_matches('|').as_bytes()).is_some());
    (prints_one_reply && !names_answer).then_some(Awaited::Request)
}

impl Benchmark {
    pub(super) fn at(path: PathBuf) -> Benchmark {
        Benchmark { path, ..Benchmark::default() }
    }

    pub(super) fn hear_tool(&mut self, command: &[u8]) {
        if self.has_ended {
            return;
        }
        let kind = script::commands(command).next().map_or(CommandKind::Unknown, |(kind, _)| kind);
        // An assertion may be long, and only its name matters.
        let is_problem = matches!(kind, CommandKind::Assert | CommandKind::Declare);
        let tokens = if is_problem { Vec::new() } else { script::tokens(command).unwrap_or_default() };
        let name = command[1..]
            .trim_ascii_start()
            .split(|byte| b" \t\r\n():".contains(byte))
            .next()
            .unwrap_or_default();
        let option = tokens.get(2).filter(|_| name == b"set-option").map(|keyword| spelling(keyword));
        let is_request = kind == CommandKind::Request;
        self.has_rare_command |= !kind.is_setting()
            && !is_request
            && kind != CommandKind::Exit
            && !COMMON_COMMANDS.contains(&name);
        let awaited = match kind {
            CommandKind::Query => {
                Some(Awaited::Query { before: std::mem::take(&mut self.unwritten), command: command.into() })
            }
            CommandKind::Request => awaited_request(&tokens).or(Some(Awaited::Anything)),
            CommandKind::Unknown => Some(Awaited::Anything),
            _ if option.as_ref().is_some_and(|name| name.ends_with("output_channel")) => {
                Some(Awaited::Anything)
            }
            _ if kind.is_setting() => Some(Awaited::Setting {
                option: option.and_then(|name| Some(name.rsplit([':', '.']).next()?.into())),
            }),
            _ => None,
        };
        if !matches!(
            kind,
            CommandKind::Query
                | CommandKind::Request
                | CommandKind::Status
                | CommandKind::OutputOption
                | CommandKind::Exit
        ) {
            self.unwritten.extend(command);
            self.unwritten.push(b'\n');
        }
        self.has_ended = kind == CommandKind::Exit;
        self.awaited.extend(awaited);
        if self.is_in_doubt {
            self.give_up();
        }
    }

    /// The next command that must print something.
    fn next_to_print(&mut self) -> Option<&Awaited> {
        while matches!(self.awaited.get(self.leading_settings), Some(Awaited::Setting { .. })) {
            self.leading_settings += 1;
        }
        self.awaited.get(self.leading_settings)
    }

    /// Removes that command, and the settings before it, which the solver has taken.
    fn take_next(&mut self) -> Option<Awaited> {
        self.next_to_print();
        self.awaited.drain(..std::mem::take(&mut self.leading_settings));
        self.awaited.pop_front()
    }

    pub(super) fn hear_solver(&mut self, line: &Line) {
        let text = line.start.trim_ascii();
        let is_followed = match std::mem::take(&mut self.within) {
            _ if self.is_in_doubt => true,
            Within::Nothing => self.hear_reply(line, text),
            Within::Error => {
                self.continue_error(line);
                true
            }
            Within::Lists(open) => self.continue_lists(open, line),
            Within::Echo(lines) => {
                self.continue_echo(lines);
                true
            }
        };
        if !is_followed {
            self.is_in_doubt = true;
            self.give_up();
        }
    }

    fn continue_error(&mut self, line: &Line) {
        self.within = if line.end == *b"\")" { Within::Nothing } else { Within::Error };
    }

    fn continue_echo(&mut self, lines: usize) {
        self.within = if lines > 1 { Within::Echo(lines - 1) } else { Within::Nothing };
    }

    /// A literal that spans lines could hide anything.
    fn continue_lists(&mut self, open: isize, line: &Line) -> bool {
        self.within =
            if open + line.opened > 0 { Within::Lists(open + line.opened) } else { Within::Nothing };
        !line.ends_in_quotes
    }

    /// Takes the first line of a reply, and says whether it is clear what that replies to.
    fn hear_reply(&mut self, line: &Line, text: &[u8]) -> bool {
        if let Some(Awaited::Anything) = self.next_to_print() {
            return false;
        }
        if let Some(Awaited::Echo { first_line, lines }) = self.next_to_print() {
            let unquoted: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'"').collect();
            let is_cut = line.start.len() > 1024 && first_line.starts_with(unquoted.trim_ascii());
            if unquoted.trim_ascii() == first_line || is_cut {
                let lines = *lines;
                self.continue_echo(lines);
                self.take_next();
                return true;
            }
        }
        if text.starts_with(b"(error") || text == b"unsupported" {
            if text.contains(&b'"') {
                self.continue_error(line);
            }
            return self.explain_error(text);
        }
        if text.is_empty() || text == b"success" || text.starts_with(b";") {
            return true;
        }
        if let Some(answer) = is_answer(text) {
            let Some(Awaited::Query { .. }) = self.next_to_print() else { return false };
            self.has_excused_error = false;
            if let Some(Awaited::Query { before, command }) = self.take_next() {
                self.write_query(&before, &command, answer);
            }
            return true;
        }
        if let Some(Awaited::Request) = self.next_to_print() {
            self.take_next();
        } else if self.has_excused_error {
            // The request has its reply after all, so the error was about something else.
            return false;
        }
        self.continue_lists(0, line)
    }

    /// Says whether the error is harmless: the refusal of a setting, or the reply to a request.
    fn explain_error(&mut self, text: &[u8]) -> bool {
        let is_request_next = matches!(self.next_to_print(), Some(Awaited::Request));
        let message = spelling(text);
        let is_about = |one: &Awaited| match one {
            Awaited::Setting { .. } if text == b"unsupported" => !self.has_rare_command && !is_request_next,
            Awaited::Setting { option: Some(name) } => {
                message.contains(&format!("{name}'"))
                    && ["parameter", "option"].iter().any(|word| message.contains(word))
            }
            _ => false,
        };
        if let Some(position) = self.awaited.iter().take(self.leading_settings).position(is_about) {
            self.awaited.drain(..=position);
            self.leading_settings -= position + 1;
            return true;
        }
        if is_request_next {
            self.take_next();
            self.has_excused_error = true;
        }
        is_request_next
    }

    /// Writes the queries that have no answer.
    fn give_up(&mut self) {
        self.leading_settings = 0;
        for awaited in std::mem::take(&mut self.awaited) {
            if let Awaited::Query { before, command } = awaited {
                self.write_query(&before, &command, Answer::Unknown);
            }
        }
    }

    fn write_query(&mut self, before: &[u8], command: &[u8], status: Answer) {
        self.write(&[before, format!("(set-info :status {status})\n").as_bytes(), command, b"\n"].concat());
    }

    fn write(&mut self, text: &[u8]) {
        let mut append = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(File::create_new(&self.path)?),
            };
            file.write_all(text)
        };
        if self.failure.is_none() {
            self.failure = append().at(&self.path).err();
        }
    }

    /// The file, unless there was no query.
    pub(super) fn finish(&mut self) -> Result<Option<PathBuf>, FileError> {
        self.has_ended = true;
        self.give_up();
        if self.file.is_some() {
            self.write(b"(exit)\n");
        }
        let path = self.file.is_some().then(|| self.path.clone());
        self.failure.take().map_or(Ok(path), Err)
    }
}
