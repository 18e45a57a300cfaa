use std::collections::BTreeSet;

use oracle::answers_of_both;

use crate::Dialect;
use crate::adapt::{Adaptable, Form};
use crate::operator::Op;

fn forms() -> Vec<Form> {
    use Form::*;
    let built_in =
        |name: &str, is_sort| BuiltInName { name: name.into(), is_sort, logic: Some("ALL".into()) };
    vec![
        Spelling("str.in.re"),
        Spelling("re.nostr"),
        Spelling("int.to.str"),
        OldRegexSort,
        LowerCaseBool,
        OldEscape,
        RawControlCharacter,
        RawNonAscii,
        NegativeNumber,
        LeadingZeros,
        NoArgument(Op::And),
        OneArgument(Op::Or),
        IndexOfWithoutStart,
        LoopWithArguments,
        OpenLoop,
        LoopWithOneIndex,
        Divisible,
        IntegerForReal,
        MixedEquality,
        MixedArithmetic,
        EmptyLet,
        RepeatedBinding,
        NameInBinder,
        MisplacedPattern,
        UnreadablePattern,
        OldTester,
        OldDatatypes,
        BareConstructor,
        SortWithoutArity,
        SecondDeclaration,
        RemovedName,
        BareScope,
        QueryWithArguments,
        Tactic,
        SecondLogic,
        LateLogic,
        NameWithoutBars,
        SolversName,
        NameWithBackslash,
        NameOnSeveralLines,
        built_in("sec", false),
        built_in("Set", true),
    ]
}

fn dialect_of(form: &Form) -> Dialect {
    if *form == Form::OldEscape { Dialect::Legacy } else { Dialect::Standard }
}

#[test]
fn each_question_has_its_form_and_both_solvers_refute_it_once_it_is_rewritten() {
    for form in forms() {
        let question = form.question();
        let script = Adaptable::read(question.as_bytes(), dialect_of(&form));
        assert!(script.formula.is_ok() && script.forms.contains(&form), "{question}");
        assert_eq!(answers_of_both(&form.rewritten_question()), [[Some(false)]; 2], "{question}");
    }
}

#[test]
fn only_the_chosen_forms_change_and_each_line_keeps_its_number() {
    let text = "(set-option :smt.mbqi false) ; as written\n(declare-const x String)\n(push)\n\
        (assert (and (str.in.re x\n  (str.to.re \"\\x41\"))))\n(assert (> (str.len x) -1))\n(check-sat)\n";
    let script = Adaptable::read(text.as_bytes(), Dialect::Legacy);
    assert_eq!(script.rewritten(&BTreeSet::new(), None), text.as_bytes());
    let chosen = BTreeSet::from([Form::Spelling("str.in.re"), Form::OldEscape, Form::NegativeNumber]);
    let expected = text.replace("str.in.re", "str.in_re").replace("\\x41", "A").replace("-1", "(- 1)");
    assert_eq!(String::from_utf8_lossy(&script.rewritten(&chosen, None)), expected);
    let with_logic = text.replace("(declare-const", "(set-logic QF_SLIA)(declare-const");
    assert_eq!(String::from_utf8_lossy(&script.rewritten(&BTreeSet::new(), Some("QF_SLIA"))), with_logic);
}
