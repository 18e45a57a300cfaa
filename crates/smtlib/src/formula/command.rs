//! The commands of a script, without those that only print.

use super::{Formula, NodeId, Opaque, SymbolId};

/// The value of a `:status`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Sat,
    Unsat,
    Unknown,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Sat => "sat",
            Status::Unsat => "unsat",
            Status::Unknown => "unknown",
        }
    }

    /// The status that `word` is, whatever its case.
    pub(crate) fn named(word: &[u8]) -> Option<Status> {
        let all = [Status::Sat, Status::Unsat, Status::Unknown];
        all.into_iter().find(|status| status.name().as_bytes().eq_ignore_ascii_case(word))
    }
}

#[derive(Debug, Clone)]
pub struct Definition {
    pub function: SymbolId,
    pub parameters: Vec<NodeId>,
    pub body: NodeId,
}

#[derive(Debug, Clone)]
pub enum Command {
    /// Of a constant, a function, a sort or a sort parameter.
    Declare(SymbolId),
    /// Of this group of datatypes.
    DeclareDatatypes(u32),
    /// A definition from a model. Those of a script are expanded when it is read.
    Define(Box<Definition>),
    /// Of this one of [`Formula::recursive_groups`].
    DefineRecursive(u32),
    Assert(NodeId),
    Push(u32),
    Pop(u32),
    /// `reset`, or `reset-assertions` if not `everything`.
    Reset {
        everything: bool,
    },
    /// A query, on this line of its file.
    Check {
        assumptions: Vec<NodeId>,
        status: Option<Status>,
        line: u32,
    },
}

impl Formula {
    /// The term of each `assert`, whatever its scope.
    pub fn assertions(&self) -> impl Iterator<Item = NodeId> {
        self.commands.iter().filter_map(|command| match command {
            Command::Assert(id) => Some(*id),
            _ => None,
        })
    }

    /// The terms that `command` holds.
    pub fn terms_of(&self, command: &Command) -> Vec<NodeId> {
        match command {
            Command::Assert(id) => vec![*id],
            Command::Check { assumptions, .. } => assumptions.clone(),
            Command::Define(definition) => vec![definition.body],
            Command::DefineRecursive(group) => {
                self.recursive_groups[*group as usize].iter().map(|definition| definition.body).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The terms that the commands hold.
    pub fn roots(&self) -> Vec<NodeId> {
        let mut roots = Vec::new();
        for command in &self.commands {
            match command {
                Command::Assert(id) => roots.push(*id),
                other => roots.extend(self.terms_of(other)),
            }
        }
        roots
    }

    pub fn query_count(&self) -> usize {
        self.commands.iter().filter(|command| matches!(command, Command::Check { .. })).count()
    }

    pub fn is_incremental(&self) -> bool {
        let changes_scope = |command: &Command| matches!(command, Command::Push(_) | Command::Pop(_));
        self.query_count() > 1 || self.commands.iter().any(changes_scope)
    }

    pub fn has_recursive_definitions(&self) -> bool {
        self.commands.iter().any(|command| matches!(command, Command::DefineRecursive(_)))
    }

    /// Keeps what is in force at the first query, with its assumptions asserted, and no scopes or queries.
    pub fn into_first_query(mut self) -> Formula {
        let mut scoped: Vec<(u64, Command)> = Vec::new();
        let mut global = Vec::new();
        let mut level = 0_u64;
        for command in std::mem::take(&mut self.commands) {
            match command {
                Command::Check { assumptions, .. } => {
                    scoped.extend(assumptions.into_iter().map(|id| (level, Command::Assert(id))));
                    break;
                }
                Command::Push(scopes) => level += u64::from(scopes),
                Command::Pop(scopes) => {
                    level -= u64::from(scopes);
                    while scoped.pop_if(|(opened_at, _)| *opened_at > level).is_some() {}
                }
                Command::Reset { everything } => {
                    level = 0;
                    scoped.clear();
                    global.retain(|_| !everything);
                }
                Command::Assert(_) => scoped.push((level, command)),
                _ if self.global_declarations => global.push(command),
                _ => scoped.push((level, command)),
            }
        }
        global.extend(scoped.into_iter().map(|(_, command)| command));
        let header = self.header.of_query(0);
        Formula { commands: global, global_declarations: false, header, opaque: self.opaque_at(0), ..self }
    }

    /// What we do not understand before the query at `index`, as it stands in a script of that query alone.
    pub(super) fn opaque_at(&self, index: usize) -> Option<Opaque> {
        let opaque = self.opaque.as_ref().filter(|opaque| opaque.queries_before <= index)?;
        Some(Opaque { queries_before: 0, ..opaque.clone() })
    }
}
