//! `publish`, `clone`, and stores behind a URL, against a web server on loopback that can misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sandbox::{Sandbox, assert_has, project};
use crate::serving::Server;

const COUNT: &str = "Extract Count From * Where hasRegex";
const ALL: &str = "SELECT * FROM instances ORDER BY name; SELECT name, solver, result FROM results ORDER BY 1, 2; \
    SELECT op, count(*) FROM nodes GROUP BY 1 ORDER BY 1";

/// What the server does with a segment.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Honest,
    IgnoresRanges,
    /// No reply states its length, that with the manifest included.
    SendsChunks,
    Fails,
    BreaksOff,
    Garbles,
    Stalls,
    SendsLess,
    /// Only every fourth reply is whole.
    Falters,
    /// The folder `site.new` takes the place of the snapshot.
    IsReplaced,
}

/// Answers the request with this `number`, and gives how many bytes of a segment it sent.
fn answer(mut stream: TcpStream, folder: &Path, habit: Habit, number: usize) -> std::io::Result<usize> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let file = &head[0].split(' ').nth(1).unwrap()[1..];
    let habit = match habit {
        Habit::SendsChunks => Some(habit),
        _ if !file.starts_with("segments") => None,
        Habit::Falters => Some([Habit::Fails, Habit::SendsLess, Habit::BreaksOff, Habit::Honest][number % 4]),
        habit => Some(habit),
    };
    if habit == Some(Habit::IsReplaced) && folder.with_extension("new").exists() {
        std::fs::remove_dir_all(folder)?;
        std::fs::rename(folder.with_extension("new"), folder)?;
    }
    let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
    let mut headers = String::from("Connection: close\r\n");
    let (status, mut body) = match (std::fs::read(folder.join(file)), range, habit) {
        (Err(_), ..) => (404, Vec::new()),
        (_, _, Some(Habit::Fails)) => (503, Vec::new()),
        (_, _, Some(Habit::Stalls)) => return std::io::copy(&mut stream, &mut std::io::sink()).map(|_| 0),
        (Ok(all), None, _) | (Ok(all), _, Some(Habit::IgnoresRanges)) => (200, all),
        (Ok(all), Some((first, last)), _) => {
            let [first, last]: [usize; 2] = [first, last].map(|end| end.parse().unwrap());
            let last = if habit == Some(Habit::SendsLess) { (first + last) / 2 } else { last };
            headers += &format!("Content-Range: bytes {first}-{last}/{}\r\n", all.len());
            (206, all[first..=last].into())
        }
    };
    if habit == Some(Habit::SendsChunks) {
        write!(stream, "HTTP/1.1 {status} Status\r\nTransfer-Encoding: chunked\r\n{headers}\r\n")?;
        for chunk in body.chunks(1000).chain([&[][..]]) {
            stream.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
        }
        return Ok(body.len());
    }
    write!(stream, "HTTP/1.1 {status} Status\r\nContent-Length: {}\r\n{headers}\r\n", body.len())?;
    match habit {
        Some(Habit::BreaksOff) => body.truncate(body.len() / 2),
        Some(Habit::Garbles) => body[0] ^= 1,
        _ => {}
    }
    stream.write_all(&body).map(|()| habit.map_or(0, |_| body.len()))
}

/// The URL of `folder`, and how many bytes of segments have been fetched.
fn host(folder: PathBuf, habit: Habit) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sent = Arc::new(AtomicUsize::new(0));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let counter = sent.clone();
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().take(2000).enumerate() {
            let folder = folder.clone();
            let counter = counter.clone();
            std::thread::spawn(move || {
                counter.fetch_add(answer(stream, &folder, habit, number).unwrap_or(0), Ordering::SeqCst)
            });
        }
    });
    (url, sent)
}

fn published(options: &str) -> Sandbox {
    let sandbox = Sandbox::with_samples();
    sandbox.fakes(&[("mine", "echo \"cannot open $PWD/x on $(uname -n)\"; exit 1")]);
    sandbox
        .shell(&format!(
            "smtquery solve --from equations --solvers Nielsen,mine; smtquery publish site {options}"
        ))
        .ok();
    sandbox
}

#[test]
fn a_published_store_gives_the_local_answers_from_its_url_its_cache_and_its_clone() {
    let sandbox = published("");
    let (url, sent) = host(sandbox.path("site"), Habit::Honest);
    let all = |store: &str| sandbox.ok(&["--db", store, "sql", ALL]);
    assert_eq!(all(&url), all(".smtquery"));
    let fetched = sent.load(Ordering::SeqCst);
    assert_eq!(sandbox.ok(&["--db", &url, "qlang", COUNT]), sandbox.qlang(COUNT));
    assert_eq!((fetched > 0, sent.load(Ordering::SeqCst)), (true, fetched));

    assert!(!sandbox.read("site/manifest.json").contains(env!("CARGO_MANIFEST_DIR")));
    let page =
        Server::start(&sandbox, &["--db", &url]).get("instance", &[("name", "equations:general:cube.smt2")]);
    assert_has(&page.1, "Three copies of x");
    sandbox.run(&["--db", &url, "compact"]).fails(2, "smtquery clone");

    sandbox.ok(&["clone", &url, "copy"]);
    assert_eq!(all("copy"), all(".smtquery"));
    sandbox.shell("smtquery --db copy solve --from validators --solvers Bounded --timeout 1; smtquery --db copy verify").ok();
    sandbox.run(&["clone", &url, "copy"]).fails(1, "not empty");
}

#[test]
fn a_server_that_misbehaves_gives_the_right_answer_or_a_clear_error() {
    let sandbox = published("");
    sandbox.write("in/s/a.smt2", "(check-sat)");
    let count = |habit| sandbox.run(&["--db", &host(sandbox.path("site"), habit).0, "qlang", COUNT]);
    for habit in [Habit::IgnoresRanges, Habit::SendsChunks, Habit::SendsLess, Habit::Falters] {
        assert_eq!(count(habit).ok(), sandbox.qlang(COUNT));
    }
    for (habit, cause) in [
        (Habit::Fails, "503"),
        (Habit::BreaksOff, "cannot fetch"),
        (Habit::Garbles, "checksum"),
        (Habit::Stalls, "timeout"),
    ] {
        count(habit).fails(1, cause);
    }
    sandbox.run(&["--db", &host(sandbox.path("nothing"), Habit::Honest).0, "qlang", COUNT]).fails(1, "404");
    sandbox.shell("smtquery ingest in; smtquery publish site.new").ok();
    count(Habit::IsReplaced).fails(1, "replaced by a newer one");
}

#[test]
fn a_snapshot_without_sources_has_the_facts_and_says_what_it_lacks() {
    let sandbox = published("--no-sources");
    assert_eq!(sandbox.ok(&["--db", "site", "sql", ALL]), sandbox.ok(&["sql", ALL]));
    assert_has(&sandbox.run(&["--db", "site", "qlang", "Select Content From other"]).err, "sources");
}

#[test]
fn a_clone_that_failed_is_no_store_and_only_one_of_two_takes_a_folder() {
    let sandbox = published("");
    let url = host(sandbox.path("site"), Habit::Garbles).0;
    sandbox.run(&["clone", &url, "copy"]).fails(1, "checksum");
    sandbox.run(&["--db", "copy", "qlang", COUNT]).fails(1, "has not finished");
    let both =
        "for try in 1 2; do (smtquery clone site copy > /dev/null && echo copied || true) & done; wait";
    assert_eq!(sandbox.shell(both).ok(), "copied\n");
    assert_eq!(sandbox.ok(&["--db", "copy", "qlang", COUNT]), sandbox.qlang(COUNT));
}

const USER: &str = "jane_the_user";

/// Has the folder of the test and its user wherever a path can get into a store.
fn with_local_paths() -> Sandbox {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(distinct x x)"]);
    let home = sandbox.path(format!("home/{USER}")).display().to_string();
    let says = format!("echo \"file://{home}/x <{home}> cwd={home} by {USER}\"");
    sandbox.program(
        "mine",
        &format!(
            "[ \"$1\" = --version ] && echo 'mine 1' && exit\n{says}\ncase $1 in *good*) exec z3 -in;; esac"
        ),
    );
    for setting in ["bad", "good"] {
        let arguments = format!("['--rules={home}/{setting} one/rules']");
        sandbox.write(
            "data/conf/conf.yml",
            format!("solvers:\n  mine: {{binary: bin/mine, arguments: {arguments}}}\n"),
        );
        sandbox.ok(&["solve", "--solvers", "mine"]);
    }
    let rows = [("old", "timeout"), ("new", "sat")]
        .map(|(build, result)| format!("{home}/lost/a.smt2,{home}/{build}/z3,{result},1\n"));
    sandbox
        .write(&format!("home/{USER}/r.csv"), format!("instance,solver,result,seconds\n{}", rows.concat()));
    sandbox.ok(&["import", &format!("{home}/r.csv"), "--keep-unmatched", "--timeout", "5"]);
    sandbox.ok(&["publish", "site"]);
    sandbox
}

#[test]
fn every_table_of_a_snapshot_has_the_rows_and_figures_of_its_store_and_nothing_of_the_machine() {
    let sandbox = with_local_paths();
    let columns = sandbox.ok(&["list", "columns", "--format", "csv"]);
    let columns: Vec<csv::StringRecord> =
        csv::Reader::from_reader(columns.as_bytes()).records().map(Result::unwrap).collect();
    let left_out = ["command", "host", "output", "refusals", "imported_from", "path", "track", "family"];
    let mut statements = String::new();
    for of_table in columns.chunk_by(|a, b| a[0] == b[0]) {
        let figure = |column: &csv::StringRecord| match &column[2] {
            "BIGINT" | "DOUBLE" => format!("round(sum(CAST(\"{}\" AS DOUBLE)), 3)", &column[1]),
            "BOOLEAN" => format!("count(*) FILTER (WHERE \"{}\")", &column[1]),
            _ => format!("count(DISTINCT \"{}\")", &column[1]),
        };
        let kept = of_table.iter().filter(|column| !left_out.contains(&&column[1]));
        let figures: Vec<String> =
            kept.map(|column| format!("{} AS \"{}\"", figure(column), &column[1])).collect();
        statements += &format!("SELECT '{0}', count(*), {1} FROM {0};", &of_table[0][0], figures.join(", "));
    }
    let figures = |store: &str| sandbox.ok(&["--db", store, "sql", "--format", "csv", &statements]);
    assert_eq!(figures("site"), figures(".smtquery"));
    let solved = "SELECT count(*) FILTER (WHERE correct) FROM outcomes GROUP BY solver, arguments ORDER BY 1";
    assert_has(&sandbox.ok(&["--db", "site", "sql", "--format", "csv", solved]), "\n0\n0\n1\n2\n");

    let all = "import glob, duckdb\nfor file in glob.glob('site/segments/*'): print(duckdb.read_parquet(file).fetchall())";
    sandbox.write("all.py", all);
    let text = sandbox.shell("python3 all.py; cat site/manifest.json").ok();
    let folder = sandbox.path("").file_name().unwrap().to_string_lossy().into_owned();
    for private in [USER, &folder, sandbox.shell("uname -n").ok().trim()] {
        assert!(
            !text.contains(&format!("{private}/")) && !text.contains(&format!("{private}'")),
            "{private} is in\n{text}"
        );
    }
    assert!(text.contains("a.smt2") && !text.contains(USER) && !text.contains(&folder), "{text}");
}

#[test]
fn a_snapshot_of_format_3_is_read_as_it_is_and_clones() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("tar -xf '{}'", project("tests/fixtures/snapshot-format-3.tar.zst"))).ok();
    sandbox.ok(&["clone", "site", "copy"]);
    for store in ["site", "copy"] {
        let ask = |language, query| sandbox.ok(&["--db", store, language, "--format", "csv", query]);
        assert_has(&ask("qlang", COUNT), "equations,0,13");
        let wrong = "SELECT name, standing FROM standings('new@later', 60) WHERE standing <> 'correct'";
        assert_eq!(ask("sql", wrong), "name,standing\nequations:quadratic:clash.smt2,wrong\n");
        ask(
            "sql",
            "SELECT * FROM runs; SELECT * FROM results; SELECT * FROM answers; SELECT * FROM assertions; SELECT * FROM instances",
        );
        let table = sandbox.ok(&[
            "--db",
            store,
            "qlang",
            "--no-solve",
            "--solvers",
            "new@later",
            "Extract Scores From *",
        ]);
        assert_has(&table, "new@later       1        1");
    }
}

#[test]
fn a_snapshot_has_no_secret_of_arguments_versions_labels_models_or_idle_solvers() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let body = "[ \"$1\" = --version ] && echo 'secret-tool 1.2-secret/build' && exit\n\
        z3 -in | sed 's/^($/( ; secret comment/'";
    sandbox.program("mine", body);
    let solvers = "solvers:\n  mine: {binary: bin/mine, arguments: ['--token=secret', '--host', 'secret.example']}\n  \
        secret_idle: {binary: bin/mine, family: secret_family}\n";
    sandbox.write("data/conf/conf.yml", solvers);
    sandbox.ok(&["solve", "--solvers", "mine", "--label", "secret-branch/fix"]);
    assert_has(&sandbox.sql("SELECT model FROM runs"), "secret comment");
    sandbox.ok(&["solve", "--solvers", "Z3", "--vary", "trace_file_name=secret"]);
    sandbox.ok(&["publish", "site"]);

    let all = "import glob, duckdb\nfor file in glob.glob('site/segments/*'): print(duckdb.read_parquet(file).fetchall())";
    sandbox.write("all.py", all);
    let text = sandbox.shell("python3 all.py; cat site/manifest.json").ok();
    assert!(text.contains("define-fun") && !text.contains("secret"), "{text}");
}
