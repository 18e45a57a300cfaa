//! `publish`, `clone`, and stores behind a URL, against a web server on loopback that can misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sandbox::{Sandbox, assert_has};
use crate::serving::Server;

const COUNT: &str = "Extract Count From * Where hasRegex";
const ALL: &str = "SELECT * FROM instances ORDER BY name; SELECT name, solver, result FROM results ORDER BY 1, 2; \
    SELECT op, count(*) FROM nodes GROUP BY 1 ORDER BY 1";

/// What the server does with a segment.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Honest,
    IgnoresRanges,
    Fails,
    BreaksOff,
    Garbles,
    Stalls,
}

/// Answers one request, and gives the number of bytes of a segment that it sent.
fn answer(mut stream: TcpStream, folder: &Path, habit: Habit) -> std::io::Result<usize> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let file = &head[0].split(' ').nth(1).unwrap()[1..];
    let habit = Some(habit).filter(|_| file.starts_with("segments"));
    let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
    let (status, mut body) = match (std::fs::read(folder.join(file)), range, habit) {
        (Err(_), ..) => (404, Vec::new()),
        (_, _, Some(Habit::Fails)) => (503, Vec::new()),
        (_, _, Some(Habit::Stalls)) => return std::io::copy(&mut stream, &mut std::io::sink()).map(|_| 0),
        (Ok(all), None, _) | (Ok(all), _, Some(Habit::IgnoresRanges)) => (200, all),
        (Ok(all), Some((first, last)), _) => {
            (206, all[first.parse().unwrap()..=last.parse().unwrap()].into())
        }
    };
    write!(
        stream,
        "HTTP/1.1 {status} Status\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    match habit {
        Some(Habit::BreaksOff) => body.truncate(body.len() / 2),
        Some(Habit::Garbles) => body[0] ^= 1,
        _ => {}
    }
    stream.write_all(&body).map(|()| habit.map_or(0, |_| body.len()))
}

/// The URL of `folder`, and how many bytes of segments have been fetched.
fn host(folder: PathBuf, habit: Habit) -> (String, Arc<AtomicUsize>) {
    let (listener, sent) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (url, counter) = (format!("http://{}", listener.local_addr().unwrap()), sent.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten().take(2000) {
            let (folder, counter) = (folder.clone(), counter.clone());
            std::thread::spawn(move || {
                counter.fetch_add(answer(stream, &folder, habit).unwrap_or(0), Ordering::SeqCst)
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

    let private = "SELECT DISTINCT host, output FROM runs WHERE solver = 'mine'";
    assert_has(
        &sandbox.ok(&["--db", &url, "sql", "--format", "csv", private]),
        "\n,\"cannot open .../x on HOST",
    );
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
    let count = |habit| sandbox.run(&["--db", &host(sandbox.path("site"), habit).0, "qlang", COUNT]);
    assert_eq!(count(Habit::IgnoresRanges).ok(), sandbox.qlang(COUNT));
    for (habit, cause) in [
        (Habit::Fails, "503"),
        (Habit::BreaksOff, "cannot fetch"),
        (Habit::Garbles, "checksum"),
        (Habit::Stalls, "timeout"),
    ] {
        count(habit).fails(1, cause);
    }
    sandbox.run(&["--db", &host(sandbox.path("nothing"), Habit::Honest).0, "qlang", COUNT]).fails(1, "404");
}

#[test]
fn a_snapshot_without_sources_has_the_facts_and_says_what_it_lacks() {
    let sandbox = published("--no-sources");
    assert_eq!(sandbox.ok(&["--db", "site", "sql", ALL]), sandbox.ok(&["sql", ALL]));
    assert_has(&sandbox.run(&["--db", "site", "qlang", "Select Content From other"]).err, "sources");
}
