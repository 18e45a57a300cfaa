//! `serve`, on loopback: its pages in a browser, its API, and what it refuses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::comparing::with_two_builds;
use crate::sandbox::{BINARY, Sandbox, assert_has, script, wait_until};

const ENDLESS: &str = "SELECT sum(value) FROM generate_series(1, 1000000000000)";

pub struct Server {
    process: Child,
    url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, arguments: &[&str]) -> Server {
        let mut command = sandbox.command(BINARY);
        let mut process =
            command.args(["serve", "--port", "0"]).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Server { process, url }
    }

    fn send(&self, host: Option<&str>, page: &str, parameters: &[(&str, &str)]) -> TcpStream {
        let address = self.url.trim_start_matches("http://").trim_end_matches('/');
        let mut stream = TcpStream::connect(address).unwrap();
        let query = serde_urlencoded::to_string(parameters).unwrap();
        write!(
            stream,
            "GET /{page}?{query} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n",
            host.unwrap_or(address)
        )
        .unwrap();
        stream
    }

    /// The status, and the headers with the body.
    pub fn get(&self, page: &str, parameters: &[(&str, &str)]) -> (u16, String) {
        reply(self.send(None, page, parameters))
    }

    fn sql(&self, sql: &str) -> (u16, String) {
        self.get("api/sql", &[("q", sql), ("format", "csv")])
    }

    /// The processes that answer requests.
    fn workers(&self) -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().flatten();
        let children =
            threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
        children.collect::<String>().split_whitespace().map(String::from).collect()
    }
}

fn reply(mut stream: TcpStream) -> (u16, String) {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    (text.split(' ').nth(1).unwrap().parse().unwrap(), text)
}

#[track_caller]
fn assert_reply((status, text): (u16, String), expected: u16, part: &str) {
    assert_eq!(status, expected, "{text}");
    assert_has(&text, part);
}

const PROOF: &str = "(declare-fun f (Int) Int)\n(declare-const idle Int)\n(assert (> idle 0))\n\
    (assert (forall ((x Int)) \n  (! (> (f x) 0) :pattern ((f x)) :qid positive)))\n(assert (< (f 1) 0))\n(check-sat)\n";

/// An ordinary store: published results on two sets, a competition's without files, a few local runs under a lower
/// limit, and a file that cannot be read.
fn mixed() -> Sandbox {
    let sandbox = with_two_builds();
    let markup = "<img src=x onerror=alert(1)>";
    sandbox.write(&format!("in/odd/t/{markup}.smt2"), script(&format!("(= x \"{markup}\")")));
    sandbox.write("in/odd/t/Broken.smt2", "(assert");
    sandbox.write("in/odd/t/proof.smt2", PROOF);
    sandbox.write("in/odd/t/twice.smt2", "(check-sat)\n(assert false)\n(check-sat)\n");
    sandbox.write("in/odd/t/escape.smt25", "(declare-fun x () String)(assert (= (str.len \"\\x41\") 1))(assert (str.in.re x re.allchar))(check-sat)");
    let mut published = String::from("instance,solver,result,seconds\n");
    for number in 0..210 {
        sandbox.write(&format!("in/many/t/{number}.smt2"), script(&format!("(= (str.len x) {number})")));
        published += &format!(
            "many:t:{number}.smt2,old,sat,1\nmany:t:{number}.smt2,new,timeout,10\nmany:t:{number}.smt2,third,sat,2\n"
        );
    }
    sandbox.write("more.csv", published + "s:f:0.smt2,third,unsat,1\n");
    let far = (0..30)
        .map(|number| format!("QF_BV/far/f{number}.smt2,bits,sat,3\nQF_BV/far/f{number}.smt2,words,sat,4\n"));
    sandbox.write("comp.csv", format!("instance,solver,result,seconds\n{}", String::from_iter(far)));
    sandbox.fakes(&[
        ("loud", &format!("echo 'said {markup}'; exit 1")),
        ("doubter", "z3 -in | sed -u 's/^unsat$/sat/'"),
    ]);
    let steps = "smtquery ingest in || true
        smtquery import more.csv --origin r --timeout 10
        smtquery import comp.csv --timeout 1200 --keep-unmatched
        smtquery solve --from odd:t:escape.smt25 --solvers Z3 --timeout 5 --input original
        smtquery solve --from odd,many:t:0.smt2 --solvers loud,Z3 --timeout 5
        smtquery solve --from odd:t:twice.smt2 --solvers Z3,doubter --timeout 5 --incremental
        smtquery solve --from odd:t:proof.smt2 --solvers Z3 --timeout 5 --check-unsat --trials 3
        smtquery qlang 'Extract Profile(Z3) From odd:t:proof.smt2' --timeout 5
        smtquery solve --from odd:t:proof.smt2 --solver mine=cvc5 --label one --timeout 5
        smtquery solve --from odd:t:proof.smt2 --solver mine=z3 --label two --timeout 5
        smtquery solve --from odd:t:proof.smt2 --solver varied=z3 --vary smt.mbqi=true,false --timeout 5
        smtquery solve --from odd:t:twice.smt2 --solver varied=z3 --vary smt.mbqi=true,false --each-query --timeout 5
        smtquery solve --from many:t:1.smt2 --solvers Z3 --timeout 2
        mkdir udfs; echo 'CREATE FUNCTION is_tiny(bytes BIGINT) RETURNS BOOLEAN RETURN $bytes < 60' > udfs/is_tiny.sql";
    sandbox.shell(steps).ok();
    sandbox
}

#[test]
fn each_page_works_in_a_browser() {
    let sandbox = mixed();
    sandbox.python("browse.py", &[&Server::start(&sandbox, &[]).url, BINARY]);
}

#[test]
fn each_choice_on_each_page_works_and_each_command_gives_the_figures_of_its_page() {
    let sandbox = mixed();
    sandbox.python("crawl.py", &[&Server::start(&sandbox, &["--udfs", "udfs"]).url]);
}

#[test]
fn a_mixed_store_shows_its_largest_group_of_solvers_and_the_api_cuts_nothing_in_silence() {
    let sandbox = mixed();
    let ran = sandbox.run(&["qlang", "--no-solve", "Extract CactusPlot From *"]);
    assert_has(&ran.err, "time limit of 10 s");
    assert_has(&ran.err, "left out the solvers that ran on other instances or under another time limit");
    let table =
        sandbox.columns("smtquery qlang --no-solve 'Extract ResultsTable From *'", &["solver", "solved"]);
    assert_eq!(table, "new@r,0\nold@r,211\nthird@r,211\nvirtual best,211");

    let server = Server::start(&sandbox, &[]);
    let ask = |query, more: &[(&str, &str)]| {
        server.get("api/qlang", &[&[("q", query), ("format", "csv")], more].concat())
    };
    assert_reply(
        ask("Extract ResultsTable From many", &[("solvers", "old,third"), ("timeout", "1.5")]),
        200,
        "third@r,0,0,0,210",
    );
    assert_reply(
        ask("Extract Diff(old, new) From many", &[("part", "details")]),
        200,
        "lost,many:t:209.smt2",
    );
    assert_reply(ask("Extract SMTLib From s", &[]), 200, "files.tar.gz");
    let (_, limited) = ask("Extract Scores From many", &[("solvers", "old,third"), ("timeout", "1.5")]);
    ["smtquery-time-limit: 1.5", "rows-1.5s.csv", "cpu,time_limit\n"]
        .iter()
        .for_each(|part| assert_has(&limited, part));
    assert_reply(ask("Extract CactusPlot From many", &[("format", "png")]), 200, "PNG");
    assert_reply(ask("Extract Scores From many", &[("format", "png")]), 400, "no picture");
    assert_reply(ask("Extract Diff(old, new) From many", &[("part", "detials")]), 400, "detials");
    assert_reply(server.get("api/sql", &[("q", "SELECT 1"), ("timeout", "2")]), 400, "standings(");
    assert_reply(server.sql("SELECT 'a'; SELECT 'b'"), 400, "2 statements");
    assert_reply(
        server.get("api/sql", &[("q", "SELECT 'a' AS x; SELECT 'b'"), ("statement", "1")]),
        200,
        r#"{"x":"a"}"#,
    );
    assert_reply(
        server.get("instances", &[("set", "s"), ("where", "hasRegex) Or (hasWEQ")]),
        400,
        "expected",
    );
    let (_, warned) = ask("Extract ResultsTable From *", &[]);
    assert!(warned.contains("smtquery-warning: left out") && !warned.contains("--solvers"), "{warned}");
}

#[test]
fn the_api_answers_in_each_format_and_an_empty_store_says_how_to_fill_it() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    assert_reply(server.get("", &[]), 200, ".smtquery ingest FOLDER");
    for page in ["instances", "solvers", "compare", "disputes", "query"] {
        assert_reply(server.get(page, &[]), 200, "content-security-policy: default-src 'none'");
    }
    sandbox.write("in/s/t/a.smt2", script("(= x y)"));
    sandbox.ok(&["ingest", "in"]);
    assert_reply(server.get("api/qlang", &[("q", "Select Name From *")]), 200, r#"[{"name":"s:t:a.smt2"}]"#);
    assert_reply(server.sql("SELECT file FROM instances"), 200, "\r\n\r\nfile\na.smt2\n");
    assert_reply(server.get("api/sql", &[("q", "SELECT 1"), ("format", "arrow")]), 200, "vnd.apache.arrow");
    assert_reply(server.get("download", &[("as", "parquet")]), 200, "PAR1");
    assert_reply(server.get("download", &[("as", "files")]), 200, "instances.tar.gz");
    assert_reply(server.sql("SELECT nmae FROM instances"), 400, "nmae");
    assert_reply(server.get("instance", &[("name", "s:t:b.smt2")]), 404, "no instance");
}

#[test]
fn the_pages_find_a_pattern_and_mark_its_matches() {
    let sandbox = Sandbox::with_terms(&["(= x (str.++ y \"<b>\"))", "(= x y)"]);
    let server = Server::start(&sandbox, &[]);
    let pattern = ("pattern", "(str.++ ? ?:literal)");
    assert_reply(server.get("instances", &[pattern]), 200, "1 instance.");
    let (_, page) = server.get("instance", &[("name", "s:t:0.smt2"), pattern]);
    assert_has(&page, "<span class=\"match\">(str.++ y </span>");
    assert!(!page.contains("<b>"), "{page}");
    assert_reply(
        server.get("instance", &[("name", "s:t:0.smt2"), ("pattern", "(str.lenn ?)")]),
        200,
        "did you mean",
    );
    assert_reply(server.get("api/qlang", &[("q", "Extract Rules(@private) From *")]), 400, "Rules");
}

#[test]
fn no_request_runs_a_program_writes_a_file_or_reads_one_outside_the_store() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.fakes(&[("mine", "touch ran; echo sat")]);
    sandbox.write("private.csv", "s:t:0.smt2\n");
    // What the store lacks, such as the shapes of its formulas, is kept in the user's cache.
    let files = || sandbox.shell("find . -path ./cache -prune -o -type f -printf '%p %s %T@\\n' | sort").ok();
    let before = files();
    let server = Server::start(&sandbox, &[]);
    for sql in [
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'private.csv'",
        "SELECT * FROM 'private.csv'",
        "COPY instances TO 'out.csv'",
        "EXPLAIN ANALYZE COPY instances TO 'out.csv'",
        "SET datafusion.execution.batch_size = 1",
        "CREATE TABLE t AS SELECT 1",
        "SELECT 1; COPY instances TO 'out.csv'",
    ] {
        assert_eq!(server.sql(sql).0, 400, "{sql}");
    }
    for query in [
        "Select Name From @private.csv",
        "Select Name From * Apply External(mine)",
        "Select Name From * Apply Shrink(isSAT(mine))",
        "Extract Models From *",
    ] {
        assert_eq!(server.get("api/qlang", &[("q", query)]).0, 400, "{query}");
    }
    for query in [
        "Select Name From * Where isSAT(mine)",
        "Extract SMTLib From *",
        "Extract Report From *",
        "Extract MatchingPie From *",
    ] {
        assert_eq!(server.get("api/qlang", &[("q", query)]).0, 200, "{query}");
    }
    assert_eq!(server.get("../private.csv", &[]).0, 404);
    assert_eq!(files(), before);
}

#[test]
fn only_its_own_host_names_are_answered() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["--allow-host", "Bench.example"]);
    for (host, status) in
        [("localhost:1", 200), ("bench.example:443", 200), ("other.example", 403), ("localhost.example", 403)]
    {
        assert_eq!(reply(server.send(Some(host), "", &[])).0, status, "{host}");
    }
}

#[test]
fn a_request_past_a_limit_is_refused_and_the_next_is_answered() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["--max-rows", "5", "--memory-limit", "200", "--timeout", "100"]);
    assert_has(&server.sql("SELECT * FROM generate_series(1, 6)").1, "limit of 5 rows");
    assert_has(
        &server.sql("SELECT count(DISTINCT repeat('x', 1000) || value) FROM generate_series(1, 2000000)").1,
        "limit of 200 MiB",
    );
    assert_reply(server.sql("SELECT * FROM generate_series(1, 5)"), 200, "\n5\n");
    assert_has(&Server::start(&sandbox, &["--timeout", "0.5"]).sql(ENDLESS).1, "limit of 0.5 s");
}

#[test]
fn a_closed_connection_ends_its_query() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["--jobs", "1", "--timeout", "1000"]);
    assert_eq!(server.sql("SELECT 1").0, 200);
    let worker = server.workers().pop().unwrap();
    let ticks = || -> u64 {
        sandbox.read(&format!("/proc/{worker}/stat")).split(' ').nth(13).unwrap().parse().unwrap()
    };
    let before = ticks();
    let connection = server.send(None, "api/sql", &[("q", ENDLESS)]);
    wait_until("the query runs", || ticks() > before + 20);
    drop(connection);
    wait_until("its worker is gone", || !server.workers().contains(&worker));
    assert_eq!(server.sql("SELECT 1").0, 200);
}

#[test]
fn the_path_of_the_store_is_shown_only_on_its_own_machine() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let folder = sandbox.path(".smtquery").display().to_string();
    let server = Server::start(&sandbox, &["--db", &folder, "--allow-host", "bench.example"]);
    for page in ["", "instances"] {
        assert!(
            !reply(server.send(Some("bench.example"), page, &[])).1.replace("&#x2f;", "/").contains(&folder),
            "{page}"
        );
    }
    assert_has(&server.get("instances", &[]).1.replace("&#x2f;", "/"), &folder);
}
