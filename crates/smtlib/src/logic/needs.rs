//! The theories and other features that a formula uses, and the logic that names just those.

use super::feature::{Feature, Features};
use crate::formula::{Command, Formula, NodeId, Symbol, SymbolKind};
use crate::operator::{Family, Op, Theory};
use crate::sort::{Shape, Sort, SortConstructor};

#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    pub(crate) features: Features,
}

impl Needs {
    /// For a formula as it was read. Unused declarations and definitions count, as a solver must parse them.
    pub fn of_file(formula: &Formula) -> Needs {
        let of_sorts = sort_features(formula);
        let mut features = Features::default();
        formula.sort_aliases.iter().for_each(|alias| features.add(of_sorts[alias.body.index()]));
        formula.symbols.iter().for_each(|symbol| features.add(symbol_features(symbol, &of_sorts)));
        if formula.first_indexed_bits.is_some() {
            features.add(Features::of(&[Feature::BitVectors]));
        }
        Needs::with_terms(formula, features, formula.ids())
    }

    /// For what a printing of the formula holds.
    pub fn of_commands(formula: &Formula) -> Needs {
        let of_sorts = sort_features(formula);
        let nodes = formula.reachable_with_patterns(formula.roots());
        let bound = nodes.iter().filter(|&&id| formula.op(id) == Op::Bound);
        let mut symbols: Vec<_> = bound.map(|&id| formula.symbol_id(id)).collect();
        for command in &formula.commands {
            match command {
                Command::Declare(symbol) => symbols.push(*symbol),
                Command::DeclareDatatypes(group) => symbols.extend(&formula.datatype_groups[*group as usize]),
                Command::DefineRecursive(group) => symbols
                    .extend(formula.recursive_groups[*group as usize].iter().map(|member| member.function)),
                _ => {}
            }
        }
        let mut features = Features::default();
        if nodes.iter().any(|&id| formula.op(id) == Op::Constant && formula.text(id).starts_with("(_")) {
            features.add(Features::of(&[Feature::BitVectors]));
        }
        while let Some(symbol) = symbols.pop().map(|id| formula.symbol(id)) {
            features.add(symbol_features(symbol, &of_sorts));
            symbols.extend(&symbol.members);
        }
        Needs::with_terms(formula, features, nodes.into_iter())
    }

    /// For the operator of one node, whatever its arguments are.
    pub fn of_node(formula: &Formula, id: NodeId) -> Needs {
        Needs { features: node_features(formula, id, &sort_features(formula)) }
    }

    fn with_terms(formula: &Formula, mut features: Features, nodes: impl Iterator<Item = NodeId>) -> Needs {
        let of_sorts = sort_features(formula);
        let mut has_odd_products = false;
        for id in nodes {
            features.add(node_features(formula, id, &of_sorts));
            has_odd_products |= !formula.has_plain_coefficients(id);
        }
        // The body of a definition may multiply parameters that are constants in every call.
        if has_odd_products {
            let is_ground = formula.ground_nodes();
            for id in formula.reachable(formula.roots()) {
                if formula.is_nonlinear(id, |term| is_ground[term.index()]) {
                    features.add(Features::of(&[Feature::Nonlinear]));
                } else if !formula.has_plain_coefficients(id) {
                    features.add(Features::of(&[Feature::ComputedCoefficients]));
                }
            }
        }
        Needs { features }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// The logic that names just these needs, by the standard's scheme.
    pub fn logic_name(self) -> String {
        use Feature::*;
        if self.has(Maps) {
            return "HO_ALL".into();
        }
        if self.has(Extensions) || self.has(SortParameters) {
            return "ALL".into();
        }
        let has_bits = self.has(BitVectors) || (self.has(BitLiterals) && !self.has(Floats));
        let others = [
            (has_bits, "BV"),
            (self.has(Floats), "FP"),
            (self.has(Datatypes), "DT"),
            (self.has(Strings), "S"),
        ];
        let mut rest: String = others.iter().filter(|(is_used, _)| *is_used).map(|(_, part)| *part).collect();
        rest += &self.arithmetic_name();
        let start = match (self.has(Arrays), self.has(Functions) || self.has(DeclaredSorts)) {
            (true, _) if rest.is_empty() && !self.has(Functions) => "AX",
            (true, true) => "AUF",
            (true, false) => "A",
            (false, false) if !rest.is_empty() => "",
            (false, _) => "UF",
        };
        format!("{}{start}{rest}", if self.has(Quantifiers) { "" } else { "QF_" })
    }

    fn arithmetic_name(self) -> String {
        use Feature::*;
        let has_literals = |kind| self.has(kind) && !self.has(Floats);
        let has_reals = self.has(Reals) || has_literals(Decimals);
        let has_numerals = self.has(Arithmetic) || has_literals(Numerals);
        let numbers = match (self.has(IntSort) || self.has(IntOperators), has_reals) {
            (true, true) => "IR",
            (false, true) => "R",
            (false, false) if !has_numerals => return String::new(),
            (_, false) => "I",
        };
        let products = match (self.has(Powers), self.has(Nonlinear)) {
            (true, _) => 'E',
            (false, true) => 'N',
            (false, false) => 'L',
        };
        format!("{products}{numbers}A")
    }

    /// The narrowest logic under which z3 and cvc5 both take the formula.
    pub fn logic_for_solvers(mut self) -> String {
        // z3 has constant arrays under no logic of arrays that it knows, and cvc5 knows no logic with `E`.
        if !self.has(Feature::Maps) && (self.has(Feature::ConstantArrays) || self.has(Feature::Powers)) {
            return "ALL".into();
        }
        if self.has(Feature::ComputedCoefficients) {
            self.features.add(Features::of(&[Feature::Nonlinear]));
        }
        let name = self.logic_name();
        // z3 5 refuses strings under any other logic.
        let is_refused =
            self.has(Feature::Strings) && !matches!(name.as_str(), "QF_S" | "QF_SLIA" | "QF_SNIA" | "HO_ALL");
        if is_refused { "ALL".into() } else { name }
    }
}

/// What naming each sort of the formula needs, by the index of the sort.
pub(crate) fn sort_features(formula: &Formula) -> Vec<Features> {
    let mut of_sorts: Vec<Features> = Vec::new();
    for sort in formula.sorts.all() {
        let of_sort: &[Feature] = match (sort, formula.sorts.shape(sort)) {
            (Sort::INT, _) => &[Feature::IntSort],
            (Sort::REAL, _) => &[Feature::Reals],
            (Sort::STRING | Sort::REGEX, _) => &[Feature::Strings],
            (Sort::ROUNDING_MODE, _) | (_, Shape::Float(_)) => &[Feature::Floats],
            (_, Shape::BitVector(_)) => &[Feature::BitVectors],
            (_, Shape::Applied(SortConstructor::Array, _)) => &[Feature::Arrays],
            (_, Shape::Applied(SortConstructor::Map, _)) => &[Feature::Maps],
            (_, Shape::Applied(SortConstructor::Extension(_), _)) => &[Feature::Extensions],
            _ => &[],
        };
        let mut features = Features::of(of_sort);
        formula.sorts.arguments(sort).iter().for_each(|argument| features.add(of_sorts[argument.index()]));
        of_sorts.push(features);
    }
    of_sorts
}

/// What declaring the symbol needs.
pub(crate) fn symbol_features(symbol: &Symbol, of_sorts: &[Features]) -> Features {
    let mut features = Features::of(match symbol.kind {
        SymbolKind::Label | SymbolKind::Macro(_) => return Features::default(),
        SymbolKind::Function => &[Feature::Functions],
        // The standard defines recursion by a declaration and a quantified axiom.
        SymbolKind::Recursive { .. } => &[Feature::Functions, Feature::Quantifiers],
        SymbolKind::Sort { .. } => &[Feature::DeclaredSorts],
        SymbolKind::SortParameter => &[Feature::SortParameters],
        SymbolKind::Datatype { .. } => &[Feature::Datatypes],
        _ => &[],
    });
    symbol.parameters.iter().chain([&symbol.sort]).for_each(|sort| features.add(of_sorts[sort.index()]));
    features
}

/// What the node needs, apart from its symbol, its children and whether it is linear.
#[inline(always)]
pub(crate) fn node_features(formula: &Formula, id: NodeId, of_sorts: &[Features]) -> Features {
    use Feature::*;
    let (op, children) = formula.term(id);
    let sort = formula.sort(id);
    let has_child = |wanted: Sort| children.iter().any(|&child| formula.sort(child) == wanted);
    let with_sort = |feature: Feature| {
        let mut features = of_sorts[sort.index()];
        features.add(Features::of(&[feature]));
        features
    };
    Features::of(match (op, op.theory()) {
        (Op::Literal, _) => &[Strings],
        (Op::Numeral, _) if sort == Sort::INT => &[Numerals],
        (Op::Numeral | Op::Constant, _) if sort == Sort::REAL => &[Decimals],
        (Op::Numeral | Op::Constant, _) => &[BitLiterals],
        (_, Theory::Core | Theory::Datatypes) => &[],
        (Op::Power, _) => &[IntOperators, Powers],
        (Op::Div | Op::Mod | Op::Divisible, _) => &[IntOperators],
        (Op::ToReal | Op::Floor | Op::IsInt, _) => &[IntOperators, Reals],
        (_, Theory::Arithmetic) if sort == Sort::REAL || has_child(Sort::REAL) => &[Reals],
        (_, Theory::Arithmetic) => &[Arithmetic],
        (_, Theory::Strings) if sort == Sort::INT || has_child(Sort::INT) => &[Strings, IntSort],
        (_, Theory::Strings) => &[Strings],
        _ if op.family() == Family::BitVectorConversion => &[BitVectors, IntOperators],
        (_, Theory::BitVectors) => &[BitVectors],
        (Op::ConstArray, _) => return with_sort(ConstantArrays),
        (_, Theory::Arrays) => &[Arrays],
        (Op::FpToReal, _) => &[Floats, Reals],
        (_, Theory::Floats) => &[Floats],
        (_, Theory::Quantifiers) => &[Quantifiers],
        // z3's `lambda` makes an array.
        (Op::Lambda, _) => return with_sort(Extensions),
        (_, Theory::Maps) => &[Maps],
        (_, Theory::Extension) => &[Extensions],
    })
}

impl Formula {
    /// Whether the node multiplies two terms that are not ground, divides by such a term or by zero, or raises
    /// to a power with one.
    #[inline(always)]
    pub fn is_nonlinear(&self, id: NodeId, is_ground: impl Fn(NodeId) -> bool) -> bool {
        Op::PRODUCTS.contains(&self.op(id)) && self.is_nonlinear_product(id, is_ground)
    }

    fn is_nonlinear_product(&self, id: NodeId, is_ground: impl Fn(NodeId) -> bool) -> bool {
        match self.term(id) {
            (Op::Mul, factors) => factors.iter().filter(|&&factor| !is_ground(factor)).count() > 1,
            (Op::Div | Op::Mod | Op::RealDiv, [_, divisors @ ..]) => {
                divisors.iter().any(|&divisor| !is_ground(divisor) || self.is_zero(divisor))
            }
            (Op::Power, operands) => !operands.iter().all(|&operand| is_ground(operand)),
            _ => false,
        }
    }

    /// False for a product or a quotient that is not plainly one by constants.
    #[inline]
    pub fn has_plain_coefficients(&self, id: NodeId) -> bool {
        !self.is_nonlinear(id, |term| self.is_coefficient(term))
    }

    /// Whether the term is a number or a quotient of two, each perhaps negated.
    pub(crate) fn is_coefficient(&self, id: NodeId) -> bool {
        let unsigned = |id| match self.term(id) {
            (Op::Sub | Op::ToReal, &[inner]) => inner,
            _ => id,
        };
        let is_number = |id| matches!(self.op(unsigned(id)), Op::Numeral | Op::Constant);
        match self.term(unsigned(id)) {
            (Op::RealDiv, &[dividend, divisor]) => is_number(dividend) && is_number(divisor),
            _ => is_number(id),
        }
    }

    fn is_zero(&self, id: NodeId) -> bool {
        let number = match self.term(id) {
            (Op::Sub, &[negated]) => negated,
            _ => id,
        };
        matches!(self.op(number), Op::Numeral | Op::Constant)
            && self.text(number).bytes().all(|byte| matches!(byte, b'0' | b'.'))
    }
}
