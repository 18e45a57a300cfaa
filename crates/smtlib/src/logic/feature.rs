//! The things that a logic may allow and that a formula may need.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Quantifiers,
    Arrays,
    ConstantArrays,
    /// Declared functions with arguments.
    Functions,
    DeclaredSorts,
    BitVectors,
    /// Logics of floats have these too, to write floats with.
    BitLiterals,
    Floats,
    Datatypes,
    Strings,
    /// Terms of sort Int. The theory of strings has them too, but no arithmetic.
    IntSort,
    /// Numerals that were read as integers. A logic of reals would read them as reals.
    Numerals,
    /// Sums, products and comparisons of integers.
    Arithmetic,
    /// Operators that only integers have, such as `mod`.
    IntOperators,
    Decimals,
    Reals,
    Nonlinear,
    /// A constant factor or divisor that z3 does not see as one, such as `(+ 1 2)`.
    ComputedCoefficients,
    Powers,
    Maps,
    SortParameters,
    /// What only some solver knows.
    Extensions,
}

impl Feature {
    /// As a message names it.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Feature::Quantifiers => "quantifiers",
            Feature::Arrays | Feature::ConstantArrays => "arrays",
            Feature::Functions => "uninterpreted functions",
            Feature::DeclaredSorts => "declared sorts",
            Feature::BitVectors | Feature::BitLiterals => "bit-vectors",
            Feature::Floats => "floats",
            Feature::Datatypes => "datatypes",
            Feature::Strings => "strings",
            Feature::IntSort | Feature::Numerals | Feature::IntOperators => "integers",
            Feature::Arithmetic => "arithmetic",
            Feature::Decimals | Feature::Reals => "reals",
            Feature::Nonlinear | Feature::ComputedCoefficients => "non-linear arithmetic",
            Feature::Powers => "`**`",
            Feature::Maps => "maps",
            Feature::SortParameters => "sort parameters",
            Feature::Extensions => "extensions",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Features(u32);

impl Features {
    pub(crate) const EVERY: Features = Features(u32::MAX);

    pub(crate) fn of(features: &[Feature]) -> Features {
        Features(features.iter().fold(0, |bits, &feature| bits | 1 << feature as u32))
    }

    pub(crate) fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    pub(crate) fn add(&mut self, other: Features) {
        self.0 |= other.0;
    }

    pub(crate) fn is_within(self, other: Features) -> bool {
        self.0 & !other.0 == 0
    }

    /// One of these features that `other` lacks.
    pub(crate) fn first_outside(self, other: Features) -> Option<Feature> {
        use Feature::*;
        let all = [
            Quantifiers,
            Arrays,
            Functions,
            DeclaredSorts,
            BitVectors,
            BitLiterals,
            Floats,
            Datatypes,
            Strings,
            IntSort,
            IntOperators,
            Arithmetic,
            Numerals,
            Decimals,
            Reals,
            Nonlinear,
            Powers,
            Maps,
        ];
        all.into_iter().find(|&feature| self.has(feature) && !other.has(feature))
    }
}
