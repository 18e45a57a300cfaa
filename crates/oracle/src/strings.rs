//! Seeded random terms of Core, Ints and Strings.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub const DECLARATIONS: &str = "(declare-fun x () String)(declare-fun y () String)(declare-fun i () Int)(declare-fun p () Bool)(declare-fun q () Bool)\n";

/// Each operator with a letter for the sort of each argument.
const BOOLEANS: &str = "not B,not B,and BB,and BBB,or BB,=> BB,=> BBB,xor BB,= BB,distinct BB,ite BBB,= SS,= SS,= SSS,distinct SS,\
                        = II,distinct III,< II,<= III,> II,>= II,str.< SS,str.<= SS,str.prefixof SS,str.suffixof SS,\
                        str.contains SS,str.is_digit S,str.in_re SR,str.in_re SR";
const INTEGERS: &str = "+ II,+ III,- I,- II,* NI,div IN,mod IN,abs I,ite BII,str.len S,str.len S,str.to_int S,str.to_code S,str.indexof SSI";
const STRINGS: &str = "str.++ SS,str.++ SSS,ite BSS,str.at SI,str.substr SII,str.replace SSS,str.replace_all SSS,str.replace_re SRS,\
                       str.replace_re_all SRS,str.from_int I,str.from_code I";
const REGEXES: &str = "str.to_re W,re.++ RR,re.union RR,re.inter RR,re.diff RR,re.comp R,re.* R,re.+ R,re.opt R,re.range CC,\
                       (_ re.loop 1 2) R,(_ re.loop 2 1) R,(_ re.^ 2) R";

pub struct Arbitrary {
    pub random: ChaCha8Rng,
    /// Terms hold no variables.
    pub ground: bool,
}

impl Arbitrary {
    pub fn new(seed: u64) -> Arbitrary {
        Arbitrary { random: ChaCha8Rng::seed_from_u64(seed), ground: false }
    }

    /// One of the comma-separated `choices`.
    pub fn pick(&mut self, choices: &'static str) -> &'static str {
        choices.split(',').collect::<Vec<_>>().choose(&mut self.random).unwrap()
    }

    /// A term of the sort `B`, `I`, `S` or `R`, with one space between its parts.
    pub fn term(&mut self, sort: char, depth: usize) -> String {
        let (operators, variables, constants) = match sort {
            'B' => (BOOLEANS, "p,q", "true,false"),
            'I' => (INTEGERS, "i", "0,1,2,3,(- 1),10,97,18446744073709551616"),
            'S' | 'W' => (STRINGS, "x,y", r#""","a","b","ab","ba","aab","0","12","007","""","\u{e9}""#),
            'R' => {
                (REGEXES, "", r#"re.none,re.all,re.allchar,(str.to_re "a"),(str.to_re "ab"),(str.to_re "")"#)
            }
            'N' => ("", "", "2,3,(- 2)"),
            _ => ("", "", r#""a","b","0","z""#),
        };
        if depth == 0 || "WNC".contains(sort) || self.random.random_bool(0.15) {
            let variable = !self.ground && "BIS".contains(sort) && self.random.random_bool(0.6);
            return self.pick(if variable { variables } else { constants }).into();
        }
        let (name, sorts) = self.pick(operators).rsplit_once(' ').unwrap();
        format!(
            "({name} {})",
            sorts.chars().map(|sort| self.term(sort, depth - 1)).collect::<Vec<_>>().join(" ")
        )
    }

    /// The terms of a few assertions. Some define a Boolean variable.
    pub fn assertions(&mut self, depth: usize) -> Vec<String> {
        let assertion = |arbitrary: &mut Arbitrary| match arbitrary.random.random_range(0..6) {
            0 => format!("(= {} {})", arbitrary.pick("p,q,true"), arbitrary.term('B', depth - 1)),
            1 => format!("(= (ite {} 1 0) {})", arbitrary.term('B', depth - 1), arbitrary.pick("0,1")),
            _ => arbitrary.term('B', depth),
        };
        (0..self.random.random_range(1..4)).map(|_| assertion(self)).collect()
    }
}

/// A script that declares the variables of [`DECLARATIONS`] and asserts `terms`.
pub fn script(terms: &[impl AsRef<str>]) -> String {
    terms.iter().fold(DECLARATIONS.into(), |script, term| format!("{script}(assert {})\n", term.as_ref()))
}
