#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| smtquery_fuzz::script(text));
