"""The benchmarks of `serve` and of a published store, on loopback."""

import os
import random
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from commands import COUNT, Setup, cell, store_with_results, stored_mebibytes
from measure import medians, output, row

CLIENTS = 20
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    log_format bytes '$bytes_sent'; access_log sent.log bytes;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root site; }}
}}"""


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def fetch(url: str) -> float:
    """The seconds that it took. A status of failure is an exception."""
    start = time.perf_counter()
    with build_opener(ProxyHandler({})).open(url) as reply:
        reply.read()
    return time.perf_counter() - start


def resident_mebibytes(server: int) -> float:
    """Of the server and its workers."""
    kibibytes = output("ps", "-o", "rss=", "--pid", str(server), "--ppid", str(server))
    return sum(map(int, kibibytes.split())) / 1024


def under_load(server: int, urls: list[str], store: str) -> list[float]:
    """The server's memory in each second of a minute in which clients ask for `urls`, and writers change `store`."""
    end = time.monotonic() + 60

    def visit(seed: int) -> None:
        chance = random.Random(seed)
        while time.monotonic() < end:
            fetch(chance.choice(urls))

    def write() -> None:
        Path("added").mkdir()
        while time.monotonic() < end:
            Path(f"added/{time.time_ns()}.smt2").write_text(f"(declare-const x Int)(assert (> x {time.time_ns()}))")
            output("smtquery", "--db", store, "ingest", "added")
            output("smtquery", "--db", store, "compact")

    memory = []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        tasks = [pool.submit(write), *(pool.submit(visit, seed) for seed in range(CLIENTS))]
        while time.monotonic() < end:
            time.sleep(1)
            memory.append(resident_mebibytes(server))
        for task in tasks:
            task.result()
    return memory


def serving(setup: Setup) -> None:
    if not setup.results:
        return
    output("cp", "-r", store_with_results(setup.results), "served")
    name = cell("SELECT name FROM results ORDER BY md5(name) LIMIT 1", "served")
    pages = {
        "Overview": "",
        "Instances": "instances",
        "Instance": "instance?" + urlencode({"name": name}),
        "Solvers": "solvers",
        "Two solvers": "compare?old=cvc5@r&new=z3@r",
        "Disputes": "disputes",
        "Query": "query?" + urlencode({"q": COUNT[-1]}),
    }
    with running("smtquery", "--db", "served", "serve", "--port", "0") as server:
        assert server.stdout
        address = server.stdout.readline().strip()
        [count] = medians([[*COUNT, "--db", "served"]], 10 * setup.rounds)
        for title, page in pages.items():
            seconds = statistics.median(fetch(address + page) for _ in range(5 * setup.rounds))
            row(f"page: {title}", seconds, "the count", count.wall, 4)
        memory = under_load(server.pid, [address + page for page in pages.values()], "served")
    early, late = statistics.mean(memory[10:35]), statistics.mean(memory[35:])
    row(f"{CLIENTS} clients beside writers, memory after 35 s", late, "that after 10 s", early, 1.1, "MiB")


def publishing(_: Setup) -> None:
    output("smtquery", "publish", "site")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("nginx.conf").write_text(NGINX.format(port=port))
    with running("nginx", "-p", os.getcwd(), "-e", "stderr", "-c", "nginx.conf"):
        time.sleep(1)
        remote = output("env", f"XDG_CACHE_HOME={os.getcwd()}/cache", *COUNT, "--db", f"http://127.0.0.1:{port}")
    if remote != output(*COUNT):
        raise SystemExit("the published store gives another count")
    sent = sum(map(int, Path("sent.log").read_text().split())) / 2**20
    row("what the count fetches from nginx", sent, "the published store", stored_mebibytes("site"), 0.03, "MiB")
