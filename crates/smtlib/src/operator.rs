//! The one table of theories: each operator with its standard name, its old names, its family, how many
//! indices it has, and its sorts. The reader, `check`, the printer, the evaluator, the features, the mutator
//! and the shrinker all read it.

use std::sync::LazyLock;

use crate::signature::{Misfit, Signature, Slot};
use crate::sort::{Sort, Sorts};

/// The part of SMT-LIB that an operator comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Theory {
    Core,
    /// Integers, reals and their mix.
    Arithmetic,
    BitVectors,
    Arrays,
    Floats,
    Strings,
    Datatypes,
    Quantifiers,
    /// `lambda` and `@`.
    Maps,
    /// What only some solver knows.
    Extension,
}

/// Operators that do the same kind of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Variables, literals and numerals.
    Leaf,
    /// Decimals and bit-vector literals.
    Constant,
    /// A declared function, a constructor or a selector.
    Application,
    Core,
    /// Those of the theory Ints. Most also take reals.
    Ints,
    /// Those that need reals.
    Reals,
    Strings,
    /// The string functions that `hasHOL` looks for.
    ExtendedStrings,
    Regex,
    BitwiseLogic,
    BitVectorSum,
    BitVectorProduct,
    BitVectorShift,
    /// Cuts, joins and extends bit-vectors.
    BitVectorLayout,
    BitVectorComparison,
    BitVectorOverflow,
    BitVectorConversion,
    Array,
    RoundingMode,
    FloatValue,
    FloatArithmetic,
    FloatComparison,
    FloatClass,
    FloatConversion,
    Tester,
    Quantifier,
    Map,
    Extension,
}

impl Family {
    #[inline]
    pub fn theory(self) -> Theory {
        use Family::*;
        match self {
            Leaf | Constant | Application | Core => Theory::Core,
            Ints | Reals => Theory::Arithmetic,
            Strings | ExtendedStrings | Regex => Theory::Strings,
            BitwiseLogic | BitVectorSum | BitVectorProduct | BitVectorShift | BitVectorLayout
            | BitVectorComparison | BitVectorOverflow | BitVectorConversion => Theory::BitVectors,
            Array => Theory::Arrays,
            RoundingMode | FloatValue | FloatArithmetic | FloatComparison | FloatClass | FloatConversion => {
                Theory::Floats
            }
            Tester => Theory::Datatypes,
            Quantifier => Theory::Quantifiers,
            Map => Theory::Maps,
            Extension => Theory::Extension,
        }
    }

    /// Whether its operators belong to quantifier-free Core, Ints or Strings.
    pub fn is_of_string_logic(self) -> bool {
        use Family::*;
        matches!(self, Leaf | Core | Ints | Strings | ExtendedStrings | Regex)
    }
}

const BOOL: Slot = Slot::Exactly(Sort::BOOL);
const INT: Slot = Slot::Exactly(Sort::INT);
const REAL: Slot = Slot::Exactly(Sort::REAL);
const STRING: Slot = Slot::Exactly(Sort::STRING);
const REGEX: Slot = Slot::Exactly(Sort::REGEX);
const ROUNDING: Slot = Slot::Exactly(Sort::ROUNDING_MODE);

macro_rules! operators {
    ($($op:ident $name:literal $old:tt $family:ident $indices:literal $signature:expr;)*) => {
        /// What a node of a formula is.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op { $($op),* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The standard name.
            pub fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            fn old_names(self) -> &'static [&'static str] {
                match self { $(Op::$op => &$old),* }
            }

            #[inline]
            pub fn family(self) -> Family {
                const FAMILIES: &[Family] = &[$(Family::$family),*];
                FAMILIES[self as usize]
            }

            /// How many numerals follow its name in `(_ name ...)`.
            #[inline]
            pub fn index_count(self) -> usize {
                const COUNTS: &[u8] = &[$($indices),*];
                COUNTS[self as usize].into()
            }

            #[inline]
            pub(crate) fn signature(self) -> Signature {
                use Signature::*;
                use Slot::{Any, Bits, Float, Number};
                match self { $(Op::$op => $signature),* }
            }
        }
    };
}

operators! {
    Variable "variable" [] Leaf 0 FromReader;
    Bound "bound" [] Leaf 0 FromReader;
    Literal "string" [] Leaf 0 FromReader;
    Numeral "numeral" [] Leaf 0 FromReader;
    Constant "constant" [] Constant 0 FromReader;
    Apply "apply" [] Application 0 FromReader;
    Extension "theory" [] Extension 0 FromReader;
    Forall "forall" [] Quantifier 0 FromReader;
    Exists "exists" [] Quantifier 0 FromReader;
    Lambda "lambda" [] Map 0 FromReader;
    MapApply "@" [] Map 0 MapApplication;
    Is "is" [] Tester 0 FromReader;

    True "true" [] Core 0 Fixed(&[], BOOL);
    False "false" [] Core 0 Fixed(&[], BOOL);
    Not "not" [] Core 0 Fixed(&[BOOL], BOOL);
    And "and" [] Core 0 Associative(BOOL);
    Or "or" [] Core 0 Associative(BOOL);
    Xor "xor" [] Core 0 Chain(BOOL, BOOL);
    Implies "=>" ["implies"] Core 0 Chain(BOOL, BOOL);
    Eq "=" ["iff"] Core 0 Chain(Any, BOOL);
    Distinct "distinct" [] Core 0 Chain(Any, BOOL);
    Ite "ite" ["if"] Core 0 Fixed(&[BOOL, Any, Any], Any);

    Add "+" [] Ints 0 Associative(Number);
    Sub "-" [] Ints 0 Minus;
    Mul "*" [] Ints 0 Associative(Number);
    Abs "abs" [] Ints 0 Fixed(&[Number], Number);
    Div "div" [] Ints 0 Chain(INT, INT);
    Mod "mod" [] Ints 0 Fixed(&[INT, INT], INT);
    Power "**" [] Ints 0 Fixed(&[INT, INT], INT);
    Divisible "divisible" [] Ints 1 Fixed(&[INT], BOOL);
    Le "<=" [] Ints 0 Chain(Number, BOOL);
    Lt "<" [] Ints 0 Chain(Number, BOOL);
    Ge ">=" [] Ints 0 Chain(Number, BOOL);
    Gt ">" [] Ints 0 Chain(Number, BOOL);
    RealDiv "/" [] Reals 0 Chain(REAL, REAL);
    ToReal "to_real" [] Reals 0 Fixed(&[Number], REAL);
    Floor "to_int" [] Reals 0 Fixed(&[REAL], INT);
    IsInt "is_int" [] Reals 0 Fixed(&[REAL], BOOL);

    Concat "str.++" [] Strings 0 Associative(STRING);
    Len "str.len" [] Strings 0 Fixed(&[STRING], INT);
    StrLt "str.<" [] Strings 0 Chain(STRING, BOOL);
    StrLe "str.<=" [] Strings 0 Chain(STRING, BOOL);
    IsDigit "str.is_digit" [] Strings 0 Fixed(&[STRING], BOOL);
    ToCode "str.to_code" ["str.code"] Strings 0 Fixed(&[STRING], INT);
    FromCode "str.from_code" [] Strings 0 Fixed(&[INT], STRING);
    InRe "str.in_re" ["str.in.re", "str.in-re"] Strings 0 Fixed(&[STRING, REGEX], BOOL);
    At "str.at" [] ExtendedStrings 0 Fixed(&[STRING, INT], STRING);
    Substr "str.substr" [] ExtendedStrings 0 Fixed(&[STRING, INT, INT], STRING);
    PrefixOf "str.prefixof" [] ExtendedStrings 0 Fixed(&[STRING, STRING], BOOL);
    SuffixOf "str.suffixof" [] ExtendedStrings 0 Fixed(&[STRING, STRING], BOOL);
    Contains "str.contains" [] ExtendedStrings 0 Fixed(&[STRING, STRING], BOOL);
    IndexOf "str.indexof" [] ExtendedStrings 0 Fixed(&[STRING, STRING, INT], INT);
    Replace "str.replace" [] ExtendedStrings 0 Fixed(&[STRING, STRING, STRING], STRING);
    ReplaceAll "str.replace_all" ["str.replaceall"] ExtendedStrings 0 Fixed(&[STRING, STRING, STRING], STRING);
    ReplaceRe "str.replace_re" [] ExtendedStrings 0 Fixed(&[STRING, REGEX, STRING], STRING);
    ReplaceReAll "str.replace_re_all" [] ExtendedStrings 0 Fixed(&[STRING, REGEX, STRING], STRING);
    ToInt "str.to_int" ["str.to.int", "str.to-int"] ExtendedStrings 0 Fixed(&[STRING], INT);
    FromInt "str.from_int" ["int.to.str", "str.from-int"] ExtendedStrings 0 Fixed(&[INT], STRING);

    ToRe "str.to_re" ["str.to.re", "str.to-re"] Regex 0 Fixed(&[STRING], REGEX);
    ReNone "re.none" ["re.nostr", "re.empty"] Regex 0 Fixed(&[], REGEX);
    ReAll "re.all" [] Regex 0 Fixed(&[], REGEX);
    ReAllChar "re.allchar" [] Regex 0 Fixed(&[], REGEX);
    ReRange "re.range" [] Regex 0 Fixed(&[STRING, STRING], REGEX);
    ReConcat "re.++" [] Regex 0 Associative(REGEX);
    ReUnion "re.union" [] Regex 0 Associative(REGEX);
    ReInter "re.inter" [] Regex 0 Associative(REGEX);
    ReDiff "re.diff" [] Regex 0 Chain(REGEX, REGEX);
    ReComp "re.comp" ["re.complement"] Regex 0 Fixed(&[REGEX], REGEX);
    ReStar "re.*" [] Regex 0 Fixed(&[REGEX], REGEX);
    RePlus "re.+" [] Regex 0 Fixed(&[REGEX], REGEX);
    ReOpt "re.opt" [] Regex 0 Fixed(&[REGEX], REGEX);
    ReLoop "re.loop" [] Regex 2 Fixed(&[REGEX], REGEX);
    RePower "re.^" [] Regex 1 Fixed(&[REGEX], REGEX);

    BvNot "bvnot" [] BitwiseLogic 0 Fixed(&[Bits], Bits);
    BvAnd "bvand" [] BitwiseLogic 0 Associative(Bits);
    BvOr "bvor" [] BitwiseLogic 0 Associative(Bits);
    BvXor "bvxor" [] BitwiseLogic 0 Associative(Bits);
    BvNand "bvnand" [] BitwiseLogic 0 Fixed(&[Bits, Bits], Bits);
    BvNor "bvnor" [] BitwiseLogic 0 Fixed(&[Bits, Bits], Bits);
    BvXnor "bvxnor" [] BitwiseLogic 0 Fixed(&[Bits, Bits], Bits);
    BvNeg "bvneg" [] BitVectorSum 0 Fixed(&[Bits], Bits);
    BvAdd "bvadd" [] BitVectorSum 0 Associative(Bits);
    BvSub "bvsub" [] BitVectorSum 0 Fixed(&[Bits, Bits], Bits);
    BvMul "bvmul" [] BitVectorProduct 0 Associative(Bits);
    BvUdiv "bvudiv" [] BitVectorProduct 0 Fixed(&[Bits, Bits], Bits);
    BvUrem "bvurem" [] BitVectorProduct 0 Fixed(&[Bits, Bits], Bits);
    BvSdiv "bvsdiv" [] BitVectorProduct 0 Fixed(&[Bits, Bits], Bits);
    BvSrem "bvsrem" [] BitVectorProduct 0 Fixed(&[Bits, Bits], Bits);
    BvSmod "bvsmod" [] BitVectorProduct 0 Fixed(&[Bits, Bits], Bits);
    BvShl "bvshl" [] BitVectorShift 0 Fixed(&[Bits, Bits], Bits);
    BvLshr "bvlshr" [] BitVectorShift 0 Fixed(&[Bits, Bits], Bits);
    BvAshr "bvashr" [] BitVectorShift 0 Fixed(&[Bits, Bits], Bits);
    RotateLeft "rotate_left" [] BitVectorShift 1 Fixed(&[Bits], Bits);
    RotateRight "rotate_right" [] BitVectorShift 1 Fixed(&[Bits], Bits);
    BvConcat "concat" [] BitVectorLayout 0 JoinedBits;
    Extract "extract" [] BitVectorLayout 2 ExtractedBits;
    ZeroExtend "zero_extend" [] BitVectorLayout 1 ExtendedBits;
    SignExtend "sign_extend" [] BitVectorLayout 1 ExtendedBits;
    Repeat "repeat" [] BitVectorLayout 1 RepeatedBits;
    BvComp "bvcomp" [] BitVectorComparison 0 ComparedBits;
    BvUlt "bvult" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvUle "bvule" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvUgt "bvugt" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvUge "bvuge" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvSlt "bvslt" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvSle "bvsle" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvSgt "bvsgt" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvSge "bvsge" [] BitVectorComparison 0 Fixed(&[Bits, Bits], BOOL);
    BvNegO "bvnego" [] BitVectorOverflow 0 Fixed(&[Bits], BOOL);
    BvUaddO "bvuaddo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvSaddO "bvsaddo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvUsubO "bvusubo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvSsubO "bvssubo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvUmulO "bvumulo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvSmulO "bvsmulo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    BvSdivO "bvsdivo" [] BitVectorOverflow 0 Fixed(&[Bits, Bits], BOOL);
    UbvToInt "ubv_to_int" [] BitVectorConversion 0 Fixed(&[Bits], INT);
    SbvToInt "sbv_to_int" [] BitVectorConversion 0 Fixed(&[Bits], INT);
    IntToBv "int_to_bv" [] BitVectorConversion 1 BitsOfIndex(&[INT]);
    // Solvers from before 2.7 know the conversions only by these names, so a printing keeps them.
    Bv2Nat "bv2nat" [] BitVectorConversion 0 Fixed(&[Bits], INT);
    Bv2Int "bv2int" [] BitVectorConversion 0 Fixed(&[Bits], INT);
    Int2Bv "int2bv" [] BitVectorConversion 1 BitsOfIndex(&[INT]);
    Nat2Bv "nat2bv" [] BitVectorConversion 1 BitsOfIndex(&[INT]);

    Select "select" [] Array 0 ArrayRead;
    Store "store" [] Array 0 ArrayWrite;
    ConstArray "const" [] Array 0 FromReader;

    Rne "RNE" [] RoundingMode 0 Fixed(&[], ROUNDING);
    Rna "RNA" [] RoundingMode 0 Fixed(&[], ROUNDING);
    Rtp "RTP" [] RoundingMode 0 Fixed(&[], ROUNDING);
    Rtn "RTN" [] RoundingMode 0 Fixed(&[], ROUNDING);
    Rtz "RTZ" [] RoundingMode 0 Fixed(&[], ROUNDING);
    Fp "fp" [] FloatValue 0 FloatOfFields;
    PlusInfinity "+oo" [] FloatValue 2 FloatOfIndices(&[]);
    MinusInfinity "-oo" [] FloatValue 2 FloatOfIndices(&[]);
    PlusZero "+zero" [] FloatValue 2 FloatOfIndices(&[]);
    MinusZero "-zero" [] FloatValue 2 FloatOfIndices(&[]);
    NaN "NaN" [] FloatValue 2 FloatOfIndices(&[]);
    FpAbs "fp.abs" [] FloatArithmetic 0 Fixed(&[Float], Float);
    FpNeg "fp.neg" [] FloatArithmetic 0 Fixed(&[Float], Float);
    FpAdd "fp.add" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float, Float], Float);
    FpSub "fp.sub" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float, Float], Float);
    FpMul "fp.mul" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float, Float], Float);
    FpDiv "fp.div" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float, Float], Float);
    FpFma "fp.fma" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float, Float, Float], Float);
    FpSqrt "fp.sqrt" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float], Float);
    FpRem "fp.rem" [] FloatArithmetic 0 Fixed(&[Float, Float], Float);
    FpRound "fp.roundToIntegral" [] FloatArithmetic 0 Fixed(&[ROUNDING, Float], Float);
    FpMin "fp.min" [] FloatArithmetic 0 Fixed(&[Float, Float], Float);
    FpMax "fp.max" [] FloatArithmetic 0 Fixed(&[Float, Float], Float);
    FpLeq "fp.leq" [] FloatComparison 0 Chain(Float, BOOL);
    FpLt "fp.lt" [] FloatComparison 0 Chain(Float, BOOL);
    FpGeq "fp.geq" [] FloatComparison 0 Chain(Float, BOOL);
    FpGt "fp.gt" [] FloatComparison 0 Chain(Float, BOOL);
    FpEq "fp.eq" [] FloatComparison 0 Chain(Float, BOOL);
    FpIsNormal "fp.isNormal" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsSubnormal "fp.isSubnormal" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsZero "fp.isZero" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsInfinite "fp.isInfinite" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsNaN "fp.isNaN" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsNegative "fp.isNegative" [] FloatClass 0 Fixed(&[Float], BOOL);
    FpIsPositive "fp.isPositive" [] FloatClass 0 Fixed(&[Float], BOOL);
    ToFp "to_fp" [] FloatConversion 2 ConvertedToFloat;
    ToFpUnsigned "to_fp_unsigned" [] FloatConversion 2 FloatOfIndices(&[ROUNDING, Bits]);
    FpToUbv "fp.to_ubv" [] FloatConversion 1 BitsOfIndex(&[ROUNDING, Float]);
    FpToSbv "fp.to_sbv" [] FloatConversion 1 BitsOfIndex(&[ROUNDING, Float]);
    FpToReal "fp.to_real" [] FloatConversion 0 Fixed(&[Float], REAL);
}

/// The standard has two names for each rounding mode. Both stand for one constant.
const LONG_NAMES: [(&str, Op); 5] = [
    ("roundNearestTiesToEven", Op::Rne),
    ("roundNearestTiesToAway", Op::Rna),
    ("roundTowardPositive", Op::Rtp),
    ("roundTowardNegative", Op::Rtn),
    ("roundTowardZero", Op::Rtz),
];

impl Op {
    /// The operator that a script may call `name`.
    pub fn named(name: &str) -> Option<Op> {
        static BY_NAME: LazyLock<foldhash::HashMap<&str, Op>> = LazyLock::new(|| {
            let mut by_name = foldhash::HashMap::default();
            for op in Op::callable() {
                by_name.insert(op.name(), op);
                by_name.extend(op.old_names().iter().map(|&old| (old, op)));
            }
            by_name.extend(LONG_NAMES);
            by_name
        });
        BY_NAME.get(name).copied()
    }

    /// The name under which solvers from before 2.6 know it, if that is another.
    pub(crate) fn name_in_2_5(self) -> Option<&'static str> {
        self.old_names().first().copied().filter(|_| self.theory() == Theory::Strings)
    }

    /// `name`, if that is one of its old names.
    pub(crate) fn old_name(self, name: &str) -> Option<&'static str> {
        self.old_names().iter().copied().find(|&old| old == name)
    }

    /// The operators that a script applies by their name, as against variables, binders and the like.
    pub fn callable() -> impl Iterator<Item = Op> {
        Op::ALL.iter().copied().filter(|op| !matches!(op.signature(), Signature::FromReader))
    }

    #[inline]
    pub fn theory(self) -> Theory {
        self.family().theory()
    }

    #[inline]
    pub fn is_indexed(self) -> bool {
        self.index_count() > 0
    }

    /// The operators that can make arithmetic non-linear.
    pub const PRODUCTS: [Op; 5] = [Op::Mul, Op::Div, Op::Mod, Op::RealDiv, Op::Power];

    /// Whether its nodes name a symbol.
    #[inline]
    pub fn has_symbol(self) -> bool {
        matches!(self, Op::Variable | Op::Bound | Op::Apply | Op::Is)
    }

    /// Whether its nodes hold a text: digits, indices, or the head of a solver's extension.
    #[inline]
    pub fn has_text(self) -> bool {
        self.is_indexed() || matches!(self, Op::Numeral | Op::Constant | Op::Extension)
    }

    #[inline]
    pub fn is_binder(self) -> bool {
        matches!(self, Op::Forall | Op::Exists | Op::Lambda)
    }

    /// Whether its arguments may stand in any order.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, And | Or | Xor | Eq | Distinct | Add | Mul | ReUnion | ReInter | FpEq)
            || matches!(self, BvAdd | BvMul | BvAnd | BvOr | BvXor | BvNand | BvNor | BvXnor | BvComp)
            || matches!(self, BvUaddO | BvSaddO | BvUmulO | BvSmulO | FpAdd | FpMul)
    }

    /// Whether nested applications mean the same as one with all their arguments.
    pub fn is_associative(self) -> bool {
        matches!(self.signature(), Signature::Associative(_))
    }

    /// Whether it came with SMT-LIB 2.7, so that older solvers lack it.
    pub fn is_new_in_2_7(self) -> bool {
        self.family() == Family::BitVectorOverflow
            || matches!(self, Op::Power | Op::MapApply | Op::UbvToInt | Op::SbvToInt | Op::IntToBv)
    }

    /// Whether solvers know it although no version of the standard has it.
    pub fn is_outside_standard(self) -> bool {
        matches!(self, Op::Extension | Op::ConstArray | Op::Bv2Nat | Op::Bv2Int | Op::Int2Bv | Op::Nat2Bv)
    }
}

impl Op {
    /// The sort of this operator with `indices` on arguments of the sorts `arguments`, if the standard allows
    /// them.
    pub fn takes(self, sorts: &mut Sorts, indices: &[u32], arguments: &[Sort]) -> Option<Sort> {
        let is_lenient = arguments.len() == 1 && self.is_associative();
        let result = self.result(sorts, indices, arguments.len(), |position| arguments[position]);
        result.ok().filter(|_| !is_lenient)
    }

    /// The sort of this operator applied to `count` arguments, whose sorts `sort_at` gives.
    #[inline]
    pub(crate) fn result(
        self,
        sorts: &mut Sorts,
        indices: &[u32],
        count: usize,
        sort_at: impl Fn(usize) -> Sort,
    ) -> Result<Sort, Misfit> {
        self.signature().result(sorts, indices, count, sort_at)
    }
}
