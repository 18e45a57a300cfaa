//! The one table of operators: standard name, old names, sorts and family.

use super::sort::Sort;

const B: Sort = Sort::BOOL;
const I: Sort = Sort::INT;
const S: Sort = Sort::STRING;
const R: Sort = Sort::REGEX;

/// Which arguments an operator takes, and what it gives.
#[derive(Debug, Clone, Copy)]
pub(super) enum Signature {
    Fixed(&'static [Sort], Sort),
    /// Two or more of one sort.
    Chain(Sort, Sort),
    /// Two or more of its own sort; real files also give it one.
    Associative(Sort),
    /// Two or more of any one sort, to Bool.
    Equality,
    /// Two or more numbers, to Bool.
    Comparison,
    /// Integers to an integer, or reals to a real.
    Arithmetic,
    Conditional,
    /// The reader works out the sort.
    Special,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Leaf,
    Core,
    Ints,
    Strings,
    /// The string functions that `hasHOL` looks for.
    HigherOrder,
    Regex,
    /// Read, stored and printed, but not evaluated.
    Generic,
}

macro_rules! operators {
    ($($op:ident $name:literal $old:tt $family:ident $signature:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub(crate) enum Op { $($op),* }

        impl Op {
            pub(crate) const ALL: &[Op] = &[$(Op::$op),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            fn old_names(self) -> &'static [&'static str] {
                match self { $(Op::$op => &$old),* }
            }

            pub(crate) fn family(self) -> Family {
                match self { $(Op::$op => Family::$family),* }
            }

            #[inline]
            pub(super) fn signature(self) -> Signature {
                use Signature::*;
                match self { $(Op::$op => $signature),* }
            }
        }
    };
}

operators! {
    Variable "variable" [] Leaf Special;
    Bound "bound" [] Leaf Special;
    Literal "string" [] Leaf Special;
    Numeral "numeral" [] Leaf Special;
    Constant "constant" [] Generic Special;
    Apply "apply" [] Generic Special;
    Theory "theory" [] Generic Special;
    Forall "forall" [] Generic Special;
    Exists "exists" [] Generic Special;
    Lambda "lambda" [] Generic Special;

    True "true" [] Core Fixed(&[], B);
    False "false" [] Core Fixed(&[], B);
    Not "not" [] Core Fixed(&[B], B);
    And "and" [] Core Associative(B);
    Or "or" [] Core Associative(B);
    Xor "xor" [] Core Chain(B, B);
    Implies "=>" ["implies"] Core Chain(B, B);
    Eq "=" ["iff"] Core Equality;
    Distinct "distinct" [] Core Equality;
    Ite "ite" ["if"] Core Conditional;

    Add "+" [] Ints Arithmetic;
    Sub "-" [] Ints Arithmetic;
    Mul "*" [] Ints Arithmetic;
    Abs "abs" [] Ints Arithmetic;
    Div "div" [] Ints Chain(I, I);
    Mod "mod" [] Ints Fixed(&[I, I], I);
    Divisible "divisible" [] Ints Fixed(&[I], B);
    Le "<=" [] Ints Comparison;
    Lt "<" [] Ints Comparison;
    Ge ">=" [] Ints Comparison;
    Gt ">" [] Ints Comparison;

    Concat "str.++" [] Strings Associative(S);
    Len "str.len" [] Strings Fixed(&[S], I);
    StrLt "str.<" [] Strings Chain(S, B);
    StrLe "str.<=" [] Strings Chain(S, B);
    IsDigit "str.is_digit" [] Strings Fixed(&[S], B);
    ToCode "str.to_code" ["str.code"] Strings Fixed(&[S], I);
    FromCode "str.from_code" [] Strings Fixed(&[I], S);
    InRe "str.in_re" ["str.in.re", "str.in-re"] Strings Fixed(&[S, R], B);
    At "str.at" [] HigherOrder Fixed(&[S, I], S);
    Substr "str.substr" [] HigherOrder Fixed(&[S, I, I], S);
    PrefixOf "str.prefixof" [] HigherOrder Fixed(&[S, S], B);
    SuffixOf "str.suffixof" [] HigherOrder Fixed(&[S, S], B);
    Contains "str.contains" [] HigherOrder Fixed(&[S, S], B);
    IndexOf "str.indexof" [] HigherOrder Fixed(&[S, S, I], I);
    Replace "str.replace" [] HigherOrder Fixed(&[S, S, S], S);
    ReplaceAll "str.replace_all" ["str.replaceall"] HigherOrder Fixed(&[S, S, S], S);
    ReplaceRe "str.replace_re" [] HigherOrder Fixed(&[S, R, S], S);
    ReplaceReAll "str.replace_re_all" [] HigherOrder Fixed(&[S, R, S], S);
    ToInt "str.to_int" ["str.to.int", "str.to-int"] HigherOrder Fixed(&[S], I);
    FromInt "str.from_int" ["int.to.str", "str.from-int"] HigherOrder Fixed(&[I], S);

    ToRe "str.to_re" ["str.to.re", "str.to-re"] Regex Fixed(&[S], R);
    ReNone "re.none" ["re.nostr", "re.empty"] Regex Fixed(&[], R);
    ReAll "re.all" [] Regex Fixed(&[], R);
    ReAllChar "re.allchar" [] Regex Fixed(&[], R);
    ReRange "re.range" [] Regex Fixed(&[S, S], R);
    ReConcat "re.++" [] Regex Associative(R);
    ReUnion "re.union" [] Regex Associative(R);
    ReInter "re.inter" [] Regex Associative(R);
    ReDiff "re.diff" [] Regex Chain(R, R);
    ReComp "re.comp" ["re.complement"] Regex Fixed(&[R], R);
    ReStar "re.*" [] Regex Fixed(&[R], R);
    RePlus "re.+" [] Regex Fixed(&[R], R);
    ReOpt "re.opt" [] Regex Fixed(&[R], R);
    ReLoop "re.loop" [] Regex Fixed(&[R], R);
    RePower "re.^" [] Regex Fixed(&[R], R);
}

/// Why arguments do not suit an operator.
pub(super) enum Misfit {
    Arity,
    Argument { position: usize, wanted: Sort },
}

impl Op {
    /// The operator that a script may call `name`.
    pub(crate) fn named(name: &str) -> Option<Op> {
        static BY_NAME: std::sync::LazyLock<foldhash::HashMap<&str, Op>> = std::sync::LazyLock::new(|| {
            let callable = Op::ALL.iter().filter(|op| !matches!(op.signature(), Signature::Special));
            callable
                .flat_map(|&op| op.old_names().iter().copied().chain([op.name()]).map(move |name| (name, op)))
                .collect()
        });
        BY_NAME.get(name).copied()
    }

    pub(crate) fn is_indexed(self) -> bool {
        matches!(self, Op::ReLoop | Op::RePower | Op::Divisible)
    }

    /// Whether its nodes hold a symbol, a word or a text.
    #[inline]
    pub(super) fn has_payload(self) -> bool {
        use Op::*;
        self.is_indexed() || matches!(self, Variable | Bound | Literal | Numeral | Constant | Apply | Theory)
    }

    pub(crate) fn is_binder(self) -> bool {
        matches!(self, Op::Forall | Op::Exists | Op::Lambda)
    }

    pub(crate) fn is_associative(self) -> bool {
        matches!(self.signature(), Signature::Associative(_)) || matches!(self, Op::Add | Op::Mul)
    }

    /// The sort of this operator on arguments of `sorts`, if strict 2.6 allows those.
    pub(crate) fn takes(self, sorts: &[Sort]) -> Option<Sort> {
        let lenient = sorts.len() == 1 && self.is_associative();
        self.result(sorts.len(), |position| sorts[position]).ok().filter(|_| !lenient)
    }

    /// Each operator of Core, Ints and Strings, with the sorts of its fewest arguments and of its result.
    pub(crate) fn instances() -> &'static [(Op, Vec<Sort>, Sort)] {
        static ALL: std::sync::LazyLock<Vec<(Op, Vec<Sort>, Sort)>> = std::sync::LazyLock::new(|| {
            let arguments = |op: Op| match op.signature() {
                Signature::Fixed(sorts, _) => vec![sorts.to_vec()],
                Signature::Chain(sort, _) | Signature::Associative(sort) => vec![vec![sort; 2]],
                Signature::Equality => [B, I, S].map(|sort| vec![sort; 2]).into(),
                Signature::Conditional => [B, I, S].map(|sort| vec![B, sort, sort]).into(),
                Signature::Comparison | Signature::Arithmetic => vec![vec![I], vec![I, I]],
                Signature::Special => Vec::new(),
            };
            let instances = |&op: &Op| {
                arguments(op)
                    .into_iter()
                    .filter_map(move |sorts| op.takes(&sorts).map(|result| (op, sorts, result)))
            };
            Op::ALL.iter().flat_map(instances).collect()
        });
        &ALL
    }

    /// The sort of this operator applied to `count` arguments, whose sorts `sort` gives.
    #[inline]
    pub(super) fn result(self, count: usize, sort: impl Fn(usize) -> Sort) -> Result<Sort, Misfit> {
        let check = |position: usize, wanted| {
            if sort(position).fits(wanted) { Ok(()) } else { Err(Misfit::Argument { position, wanted }) }
        };
        let all = |from: usize, wanted| (from..count).try_for_each(|position| check(position, wanted));
        let number = || if (0..count).any(|position| sort(position) == Sort::REAL) { Sort::REAL } else { I };
        let shared = |from: usize| match (from..count).map(&sort).find(|&sort| sort != Sort::UNKNOWN) {
            Some(I) => number(),
            other => other.unwrap_or(Sort::UNKNOWN),
        };
        match (self.signature(), count) {
            (Signature::Fixed(wanted, result), _) if wanted.len() == count => wanted
                .iter()
                .enumerate()
                .try_for_each(|(position, &wanted)| check(position, wanted))
                .map(|()| result),
            (Signature::Chain(wanted, result), 2..) => all(0, wanted).map(|()| result),
            (Signature::Associative(own), 1..) => all(0, own).map(|()| own),
            (Signature::Equality, 2..) => all(0, shared(0)).map(|()| B),
            (Signature::Comparison, 2..) => all(0, number()).map(|()| B),
            (Signature::Arithmetic, 1..) if self != Op::Abs || count == 1 => {
                all(0, number()).map(|()| number())
            }
            (Signature::Conditional, 3) => check(0, B).and(all(1, shared(1))).map(|()| shared(1)),
            _ => Err(Misfit::Arity),
        }
    }
}
