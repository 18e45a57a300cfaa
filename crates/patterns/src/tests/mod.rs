mod matching;
mod naive;
mod rules;

use smtlib::{Dialect, Formula};

const DECLARATIONS: &str = "(declare-const a Int)(declare-const b Int)(declare-const p Bool)(declare-const q Bool)
    (declare-const v (_ BitVec 8))(declare-const s String)(declare-fun f (Int) Int)(declare-fun g (Int Int) Int)";

fn formula(assertion: &str) -> Formula {
    smtlib::read(format!("{DECLARATIONS}(assert {assertion})").as_bytes(), Dialect::Standard).unwrap()
}
