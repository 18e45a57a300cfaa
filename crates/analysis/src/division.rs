//! The groups of logics by which SMT-COMP ranks solvers, as its rules of 2025 have them.

const DIVISIONS: &[(&str, &str)] = &[
    ("QF_Bitvec", "QF_BV"),
    ("QF_Datatypes", "QF_DT QF_UFDT"),
    ("QF_Equality", "QF_AX QF_UF"),
    ("QF_Equality_Bitvec", "QF_ABV QF_AUFBV QF_UFBV QF_UFBVDT"),
    ("QF_Equality_Bitvec_Arith", "QF_AUFBVLIA QF_AUFBVNIA QF_BVLRA QF_UFBVLIA"),
    ("QF_Equality_LinearArith", "QF_ALIA QF_AUFLIA QF_UFDTLIA QF_UFDTLIRA QF_UFIDL QF_UFLIA QF_UFLRA"),
    ("QF_Equality_NonLinearArith", "QF_ANIA QF_AUFNIA QF_UFDTNIA QF_UFNIA QF_UFNRA"),
    ("QF_FPArith", "QF_ABVFP QF_ABVFPLRA QF_AUFBVFP QF_BVFP QF_BVFPLRA QF_FP QF_FPLRA QF_UFFP QF_UFFPDTNIRA"),
    ("QF_LinearIntArith", "QF_IDL QF_LIA QF_LIRA"),
    ("QF_LinearRealArith", "QF_LRA QF_RDL"),
    ("QF_NonLinearIntArith", "QF_NIA QF_NIRA"),
    ("QF_NonLinearRealArith", "QF_NRA"),
    ("QF_Strings", "QF_S QF_SLIA QF_SNIA"),
    ("Arith", "LIA LRA NIA NRA"),
    ("Bitvec", "BV"),
    ("Equality", "UF UFDT"),
    ("Equality_LinearArith", "ALIA AUFDTLIA AUFDTLIRA AUFLIA AUFLIRA UFDTLIA UFDTLIRA UFIDL UFLIA UFLRA"),
    (
        "Equality_MachineArith",
        "ABV ABVFP ABVFPLRA AUFBV AUFBVDTLIA AUFBVDTNIA AUFBVDTNIRA AUFBVFP AUFBVFPDTNIRA AUFFPDTNIRA UFBV \
         UFBVDT UFBVDTLIA UFBVDTNIA UFBVDTNIRA UFBVFP UFBVFPDTNIRA UFBVLIA UFFPDTNIRA",
    ),
    ("Equality_NonLinearArith", "ANIA AUFDTNIRA AUFNIA AUFNIRA UFDTNIA UFDTNIRA UFNIA UFNIRA UFNRA"),
    ("FPArith", "BVFP BVFPLRA FP FPLRA"),
];

/// The division of `logic`. A logic in which the competition does not run has none.
pub fn division(logic: &str) -> Option<&'static str> {
    static BY_LOGIC: std::sync::LazyLock<foldhash::HashMap<&str, &str>> = std::sync::LazyLock::new(|| {
        let pairs =
            |&(division, logics): &(_, &'static str)| logics.split(' ').map(move |logic| (logic, division));
        DIVISIONS.iter().flat_map(pairs).collect()
    });
    BY_LOGIC.get(logic).copied()
}
