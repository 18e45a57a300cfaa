//! The bytes that are sent to a solver: a script without what prints or gives the answer away, and with our requests.

use std::collections::BTreeSet;
use std::io::Write;

use smtlib::script::{self, CommandKind, Outline};

const CHECK_SAT: &[u8] = b"(check-sat)";

/// What a marker starts with. Its number follows.
pub(crate) const MARKER: &str = "smtquery-marker-";

/// A refused setting is named by at most this many of its bytes.
const SHOWN_BYTES: usize = 100;

/// A command that asks for evidence, and the option that a solver may need for it.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) option: Option<&'static str>,
    pub(crate) command: &'static str,
}

/// After which queries evidence is asked for.
#[derive(Clone, Copy, Default)]
pub(crate) enum Requests<'a> {
    #[default]
    None,
    /// After the last, without the option. That would change the work, and many solvers do without it.
    IfAtHand(Request),
    /// After the queries at these positions, with the option. The feed ends after the last of them.
    Of(Request, &'a BTreeSet<usize>),
}

/// Which commands of a script are sent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Commands {
    #[default]
    All,
    /// Nothing after the last query, so that the process stays alive.
    UpToLastQuery,
    NoQueries,
    OnlySettings,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Recipe<'a> {
    pub(crate) commands: Commands,
    pub(crate) requests: Requests<'a>,
    /// This follows the last query, before any request.
    pub(crate) after_last_query: Option<&'static str>,
    /// An `echo` announces each [`Stretch`], so that we know which command each line of output is about.
    pub(crate) has_markers: bool,
    /// Each `set-info` is put on one line.
    pub(crate) joins_info_lines: bool,
}

/// The commands from one marker to the next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stretch {
    /// One command that only sets up the solver, with the start of its text.
    Setting(String),
    /// Commands that make up the problem.
    Problem,
    /// The query at this position.
    Query(usize),
}

#[derive(Default)]
pub(crate) struct Feed {
    pub(crate) text: Vec<u8>,
    /// Where the line of each query ends in `text`.
    pub(crate) query_ends: Vec<usize>,
    /// What follows each marker. It is empty if there are none.
    pub(crate) stretches: Vec<Stretch>,
    pub(crate) has_settings: bool,
    pub(crate) needs_incremental_mode: bool,
}

struct Builder<'a> {
    feed: Feed,
    recipe: Recipe<'a>,
    /// How many queries the script has.
    queries: usize,
    /// The last command was a query, whose line we have ended already.
    has_ended_line: bool,
}

impl Feed {
    /// A script without a query gets one at its end. Text that is no whole command stays as it is.
    pub(crate) fn of(script: &[u8], outline: Outline, recipe: Recipe) -> Feed {
        let feed = Feed { needs_incremental_mode: outline.needs_incremental_mode, ..Feed::default() };
        let mut builder = Builder { feed, recipe, queries: outline.queries.max(1), has_ended_line: false };
        builder.start_part();
        let mut copied = 0;
        for (kind, bytes) in script::commands(script) {
            builder.add_gap(&script[copied..bytes.start]);
            copied = bytes.end;
            if kind == CommandKind::Exit {
                builder.finish(b"");
                builder.add(kind, b"(exit)\n");
                return builder.feed;
            }
            builder.add(kind, &script[bytes]);
        }
        builder.finish(&script[copied..]);
        builder.feed
    }

    /// Adds a last marker, after which the solver has said all that it has to say.
    pub(crate) fn with_end_marker(mut self) -> Feed {
        _ = writeln!(self.text, "(echo \"{MARKER}end\")");
        self
    }
}

impl Builder<'_> {
    /// Whether nothing more is to be sent.
    fn is_complete(&self) -> bool {
        let asked = self.feed.query_ends.len();
        match (self.recipe.requests, self.recipe.commands) {
            (Requests::Of(_, wanted), _) => wanted.last().is_none_or(|&last| asked > last),
            (_, Commands::UpToLastQuery) => asked >= self.queries,
            _ => false,
        }
    }

    fn sends(&self, kind: CommandKind) -> bool {
        match (kind, self.recipe.commands) {
            (CommandKind::Status | CommandKind::OutputOption | CommandKind::Request, _) => false,
            (CommandKind::ModelOption, _) if self.option_of_request().is_some() => false,
            (_, Commands::OnlySettings) => kind.is_setting() || kind == CommandKind::Reset,
            (_, Commands::NoQueries) => kind != CommandKind::Query,
            _ => true,
        }
    }

    fn option_of_request(&self) -> Option<&'static str> {
        match self.recipe.requests {
            Requests::Of(request, _) => request.option,
            Requests::None | Requests::IfAtHand(_) => None,
        }
    }

    /// At the start, and after each `reset`.
    fn start_part(&mut self) {
        if let Some(option) = self.option_of_request() {
            self.mark(Stretch::Setting(String::new()));
            _ = writeln!(self.feed.text, "(set-option {option} true)");
        }
    }

    /// Adds the white space and comments between two commands.
    fn add_gap(&mut self, mut gap: &[u8]) {
        if self.is_complete() {
            return;
        }
        if std::mem::take(&mut self.has_ended_line) {
            gap = gap.strip_prefix(b"\n").or(gap.strip_prefix(b"\r\n")).unwrap_or(gap);
        }
        self.feed.text.extend(gap);
    }

    fn add(&mut self, kind: CommandKind, command: &[u8]) {
        if self.is_complete() {
            return;
        }
        if !self.sends(kind) {
            return self.keep_line_ends(command);
        }
        if kind == CommandKind::Query {
            return self.add_query(command);
        }
        if kind.is_setting() {
            let start = String::from_utf8_lossy(&command[..command.len().min(SHOWN_BYTES)]);
            self.mark(Stretch::Setting(start.split_whitespace().collect::<Vec<_>>().join(" ")));
            self.feed.has_settings = true;
        } else if self.feed.stretches.last() != Some(&Stretch::Problem) {
            self.mark(Stretch::Problem);
        }
        if kind == CommandKind::Info && self.recipe.joins_info_lines && command.contains(&b'\n') {
            let joined = script::tokens(command).unwrap_or_default().join(&b' ');
            let without_line_end = |byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
            self.feed.text.extend(joined.into_iter().map(without_line_end));
            return self.keep_line_ends(command);
        }
        self.feed.text.extend(command);
        if kind == CommandKind::Reset {
            self.start_part();
        }
    }

    /// Solvers name lines in their messages, and those should be the author's.
    fn keep_line_ends(&mut self, command: &[u8]) {
        self.feed.text.extend(command.iter().filter(|&&byte| byte == b'\n'));
    }

    /// Some solvers read a command only once its line has ended.
    fn add_query(&mut self, command: &[u8]) {
        let position = self.feed.query_ends.len();
        self.mark(Stretch::Query(position));
        self.feed.text.extend(command);
        self.feed.text.push(b'\n');
        self.has_ended_line = true;
        let is_last = position + 1 == self.queries;
        let request = match self.recipe.requests {
            Requests::IfAtHand(request) if is_last => Some(request.command),
            Requests::Of(request, wanted) if wanted.contains(&position) => Some(request.command),
            _ => None,
        };
        for command in self.recipe.after_last_query.filter(|_| is_last).into_iter().chain(request) {
            _ = writeln!(self.feed.text, "{command}");
        }
        self.feed.query_ends.push(self.feed.text.len());
    }

    /// `rest` follows the last whole command.
    fn finish(&mut self, rest: &[u8]) {
        let lacks_query = self.feed.query_ends.is_empty();
        if lacks_query && !script::is_blank(rest) {
            // The solver may find a query where we cannot.
            return self.add(CommandKind::Query, rest);
        }
        if self.recipe.commands == Commands::All {
            self.add_gap(rest);
        }
        if lacks_query {
            self.end_line();
            self.add(CommandKind::Query, CHECK_SAT);
        }
    }

    fn mark(&mut self, stretch: Stretch) {
        if self.recipe.has_markers {
            self.end_line();
            _ = writeln!(self.feed.text, "(echo \"{MARKER}{}\")", self.feed.stretches.len());
            self.feed.stretches.push(stretch);
        }
    }

    fn end_line(&mut self) {
        if self.feed.text.last().is_some_and(|&last| last != b'\n') {
            self.feed.text.push(b'\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(script: &str, recipe: Recipe) -> String {
        String::from_utf8(Feed::of(script.as_bytes(), Outline::of(script.as_bytes()), recipe).text).unwrap()
    }

    #[test]
    fn only_what_prints_or_gives_the_answer_away_is_left_out_and_lines_keep_their_numbers() {
        let script = "; about\n(set-option :print-success\ntrue)(set-option :smt.mbqi false)\n(set-info :status sat)\n\
            (echo \"(check-sat)\")(rule p)\n(check-sat)\n(get-model)\n(check-sat)\n(exit)(check-sat)";
        let expected =
            "; about\n\n(set-option :smt.mbqi false)\n\n(rule p)\n(check-sat)\n\n(check-sat)\n(exit)\n";
        assert_eq!(text(script, Recipe::default()), expected);
    }

    #[test]
    fn a_script_without_a_query_asks_at_its_end() {
        assert_eq!(text("(assert p) ; end", Recipe::default()), "(assert p) ; end\n(check-sat)\n");
        assert_eq!(text("(assert p)(exit)", Recipe::default()), "(assert p)\n(check-sat)\n(exit)\n");
    }

    #[test]
    fn the_option_for_models_is_set_again_after_a_reset_and_the_feed_ends_with_the_last_model() {
        let script = "(set-option :produce-models false)(check-sat)(reset)(check-sat)(check-sat)";
        let recipe = Recipe {
            requests: Requests::Of(
                Request { option: Some(":produce-models"), command: "(get-model)" },
                &BTreeSet::from([1]),
            ),
            ..Recipe::default()
        };
        let option = "(set-option :produce-models true)\n";
        assert_eq!(
            text(script, recipe),
            format!("{option}(check-sat)\n(reset){option}(check-sat)\n(get-model)\n")
        );
    }
}
