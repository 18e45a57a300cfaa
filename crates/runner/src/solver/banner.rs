//! What a program says of itself when it is asked for its version.

use std::path::Path;

/// The solvers whose flags we know.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Make {
    Z3,
    Cvc4,
    Cvc5,
    Yices,
    Bitwuzla,
    #[default]
    Other,
}

/// The first line that a program prints for `--version`, and what follows from it.
#[derive(Debug, Clone, Default)]
pub struct Banner {
    /// Empty if it reports no version.
    pub line: String,
    pub(crate) make: Make,
    /// What it calls itself, such as `z3`.
    pub(crate) program: Option<String>,
    /// The parts of the number that it reports, such as 4, 8 and 12.
    pub(crate) release: Vec<u32>,
}

fn number_in(banner: &str) -> Option<&str> {
    let mut words =
        banner.split_whitespace().map(|word| word.trim_start_matches('v').trim_end_matches([',', '.', ')']));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

/// The name before the number, as in "Z3 version 4.8.12" or "This is cvc5 version 1.0.3".
fn program_in(banner: &str) -> Option<String> {
    let before_number = banner[..banner.find(number_in(banner)?)?].to_lowercase();
    // Some programs start their banner with the path by which they were called.
    let words =
        before_number.rsplit('/').next()?.split_whitespace().map(|word| word.trim_matches([',', ':', '(']));
    let name: Vec<&str> = words.filter(|word| !["this", "is", "version", "v", ""].contains(word)).collect();
    (!name.is_empty()).then(|| name.join(" "))
}

impl Banner {
    /// `program` is the file that has printed `line`.
    pub fn of(line: &str, program: &Path) -> Banner {
        let make = match line.to_lowercase() {
            name if name.starts_with("z3") => Make::Z3,
            name if name.contains("cvc4") => Make::Cvc4,
            name if name.contains("cvc") => Make::Cvc5,
            name if name.starts_with("yices") => Make::Yices,
            // Bitwuzla reports only its number.
            _ if program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"bitwuzla")) => {
                Make::Bitwuzla
            }
            _ => Make::Other,
        };
        let release =
            number_in(line).unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        Banner { line: line.into(), make, program: program_in(line), release }
    }

    /// Such as `4.8.12`.
    pub fn number(&self) -> Option<&str> {
        number_in(&self.line)
    }

    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }
}
