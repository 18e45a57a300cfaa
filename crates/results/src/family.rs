//! Which solvers are one program, and so have one vote between them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::Build;
use crate::import::is_local_path;

/// One build of a solver that has runs.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub solver: &'a str,
    /// `None` for an imported solver.
    pub build: Option<&'a Build>,
    /// It is imported with a track or a configuration, which may follow its name after a `/`.
    pub has_variant: bool,
    /// What its binary calls itself.
    pub program: Option<&'a str>,
}

/// For the name of each solver, the number of its family.
#[derive(Debug, Clone, Default)]
pub struct Families(HashMap<String, usize>);

impl Member<'_> {
    /// Without the origin, the track and the configuration of an imported solver, and without any folders.
    fn name(&self) -> String {
        let name = self.solver.rsplit_once('@').map_or(self.solver, |(name, _)| name);
        let mut parts = name.split(['/', '\\']);
        let part = if self.has_variant && !is_local_path(name) { parts.next() } else { parts.next_back() };
        part.unwrap_or(name).to_lowercase()
    }

    /// In lower case. `stated` has the families that a user has given, by the names of solvers in lower case.
    pub fn stated_family(&self, stated: &BTreeMap<String, String>) -> Option<String> {
        stated
            .get(&self.solver.to_lowercase())
            .or(stated.get(&self.name()))
            .map(|family| family.to_lowercase())
    }

    /// Two members that share one of these are of one family.
    fn marks(&self, stated: &BTreeMap<String, String>) -> Vec<String> {
        if let Some(family) = self.stated_family(stated) {
            return vec![family];
        }
        let binary = self.build.and_then(Build::program_digest).map(|digest| format!("binary {digest}"));
        [Some(self.name()), self.program.map(String::from), binary].into_iter().flatten().collect()
    }
}

impl Families {
    /// `stated` has the family that a user has given to a solver, by its name in lower case.
    pub fn of<'a>(
        members: impl IntoIterator<Item = Member<'a>>,
        stated: &BTreeMap<String, String>,
    ) -> Families {
        let mut of_solver: HashMap<String, usize> = HashMap::default();
        let mut of_mark: HashMap<String, usize> = HashMap::default();
        for (number, member) in members.into_iter().enumerate() {
            let family = *of_solver.entry(member.solver.into()).or_insert(number);
            for mark in member.marks(stated) {
                let other = *of_mark.entry(mark).or_insert(family);
                if other != family {
                    let all = of_solver.values_mut().chain(of_mark.values_mut());
                    all.filter(|known| **known == other).for_each(|known| *known = family);
                }
            }
        }
        Families(of_solver)
    }

    pub(crate) fn number(&self, solver: &str) -> usize {
        self.0.get(solver).copied().unwrap_or(usize::MAX)
    }

    /// Whether any two solvers that `earlier` knows are related here just if they are there.
    pub fn agree_with(&self, earlier: &Families) -> bool {
        let mut now_of = HashMap::default();
        let mut earlier_of = HashMap::default();
        earlier.0.iter().filter_map(|(solver, &then)| Some((then, *self.0.get(solver)?))).all(
            |(then, now)| {
                *now_of.entry(then).or_insert(now) == now && *earlier_of.entry(now).or_insert(then) == then
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_a_name_or_what_it_calls_itself_makes_a_family_unless_one_is_stated() {
        let members = [
            ("Z3Seq", "4.8.12+0a1b2c3d", Some("z3")),
            ("nightly", "5.0+99999999", Some("z3")),
            ("Z3/Single Query@2024", "", None),
            ("noodler", "4.13+77777777", Some("z3")),
            ("noodler@paper", "", None),
            ("seed1", "deadbeef", None),
            ("seed2", "deadbeef", None),
            ("Bounded", "0.1.0", None),
            ("Nielsen", "0.1.0", None),
            ("/opt/bin/z3@r", "", None),
            ("/opt/bin/cvc5@r", "", None),
        ]
        .map(|(solver, version, program)| (solver, Build(version.into()), program));
        let members = members.each_ref().map(|&(solver, ref build, program)| Member {
            solver,
            build: Some(build).filter(|build| !build.0.is_empty()),
            program,
            has_variant: solver.contains("Query"),
        });
        let families = Families::of(members, &[("noodler".into(), "Noodler".into())].into());
        let first_of_family = members.map(|member| {
            members
                .iter()
                .position(|other| families.number(other.solver) == families.number(member.solver))
                .unwrap()
        });
        assert_eq!(first_of_family, [0, 0, 0, 3, 3, 5, 5, 7, 8, 0, 10]);
        assert!(families.agree_with(&Families::of(members[..3].to_vec(), &BTreeMap::new())));
        assert!(!families.agree_with(&Families::of(members, &BTreeMap::new())));
    }
}
