//! Tables and plots for a paper.

use crate::comparing::with_two_builds;
use crate::sandbox::assert_has;

#[test]
fn pdflatex_sets_a_table_with_its_text_as_text_and_the_best_in_bold() {
    let sandbox = with_two_builds();
    let scores = sandbox.ok(&["qlang", "--no-solve", "--format", "latex", "Extract Scores From * By family"]);
    assert_has(
        &scores,
        "\\midrule\nf & old@r & \\textbf{0} & \\textbf{2} & \\textbf{3.00} &  \\\\\nf & new@r & 1 & 1 & 4.00 &  \\\\\n\\midrule",
    );
    let times = "SELECT * FROM (VALUES ('a', 0, 28, 90.5), ('b', 0, 28, 80.5), ('c', 0, 4, 1.5)) t(solver, errors, correct, wall)";
    let times = sandbox.ok(&["sql", "--format", "markdown", times]);
    assert_has(&times, "| **28** | 90.5 |\n| b | 0 | **28** | **80.5** |\n| c | 0 | 4 | 1.5 |");
    let odd = r#"SELECT * FROM (VALUES ('[a] \input{x} $5 #1 & 9% <b>|c--d', -1), ('*é_~^"` α 中', 2)) t("a_b", n)"#;
    let odd = sandbox.ok(&["sql", "--format", "latex", odd]);
    sandbox.ok(&[
        "qlang",
        "--no-solve",
        "--image",
        "pdf",
        "--no-title",
        "--size",
        "12x8cm",
        "Extract CactusPlot From *",
    ]);
    let preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}";
    sandbox.write(
        "paper.tex",
        format!("{preamble}\n{scores}\n{odd}\n\\includegraphics{{output/cactus.pdf}}\\end{{document}}"),
    );
    let text = sandbox.shell("pdflatex -halt-on-error paper.tex >&2; pdftotext -layout paper.pdf -").ok();
    for part in [r"[a] \input{x} $5 #1 & 9% <b>|c--d", r"\u{3b1} \u{4e2d}", "virtual best"] {
        assert_has(&text, part);
    }
    assert!(!text.contains("Cumulative solving time"), "{text}");
    let about = sandbox.shell("pdffonts output/cactus.pdf | tr -s ' '; pdfinfo output/cactus.pdf").ok();
    assert_has(&about, "DejaVuSans CID TrueType Identity-H yes");
    assert_has(&about, "340.157 x 226.772 pts");
}

#[test]
fn markdown_keeps_text_as_text() {
    let table =
        with_two_builds().ok(&["sql", "--format", "markdown", "SELECT 'QF_BV | *a* <b> _c @d' AS t, 1 AS n"]);
    assert_eq!(table, "| t | n |\n| --- | --: |\n| QF_BV \\| \\*a\\* \\<b\\> \\_c \\@d | 1 |\n");
}

#[test]
fn by_gives_a_plot_a_panel_for_each_group_and_a_scatter_plot_its_colours() {
    let sandbox = with_two_builds();
    for (extractor, file, label) in [
        ("CactusPlot", "cactus", "g: 4 instances"),
        ("CdfPlot", "cdf", "f: 3 instances"),
        ("Histogram(depth)", "histogram-depth", "g: 4 instances"),
        ("MatchingPie", "matching", "f: 3 instances"),
        ("ScatterPlot(old, new)", "scatter", " g "),
    ] {
        sandbox.ok(&[
            "qlang",
            "--no-solve",
            "--out",
            file,
            "--title",
            "A <b> & c",
            &format!("Extract {extractor} From * By family"),
        ]);
        let text = sandbox.python("svg_text.py", &[file]);
        assert_has(&text, label);
        assert_has(&text, "A <b> & c");
        assert!(sandbox.read(&format!("{file}/{file}.csv")).starts_with("family,"));
    }
    sandbox.run(&["qlang", "--size", "12x8", "Extract MatchingPie From *"]).fails(2, "unit");
}
