#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| smtquery_fuzz::results(text));
