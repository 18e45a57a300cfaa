"""The command, Ctrl-C, the GIL, the stubs, and the documents that show the module."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import nbclient
import nbformat
import pytest
import smtquery

COMMAND = str(Path(sys.executable).with_name("smtquery"))


def command(*arguments):
    return subprocess.run([COMMAND, "--db", "store", *arguments], capture_output=True, text=True, check=False)


def test_the_command_loads_a_plugin_and_runs_the_built_in_solvers(db):
    Path("mine.py").write_text(
        "import smtquery\n"
        "@smtquery.predicate\ndef is_clash(formula): return 'clash' in formula.name\n"
        "@db.feature\ndef broken(formula): return 1 / 0\n"
    )
    ran = command("--plugin", "mine.py", "qlang", "Select Name From * Where isClash And isUNSAT(Nielsen)")
    assert (ran.returncode, ran.stdout) == (0, "equations:quadratic:clash.smt2\n")
    ran = command("--plugin", "mine.py", "qlang", "Select broken From other")
    assert ran.returncode == 1
    assert re.search(r'other::bits.smt2: ZeroDivisionError.*"mine.py", line 5', ran.stderr, re.DOTALL)
    assert command("qlang", "Selct").returncode == 2


def test_ctrl_c_keeps_the_finished_runs_and_leaves_no_solver(db):
    Path("solver").write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exit\n[ -e first ] && echo $$ > p && mv p pid && exec sleep 600\ntouch first; echo unknown\n'
    )
    Path("solver").chmod(0o755)
    Path("conf.yml").write_text("solvers: {slow: {binary: ./solver}}")

    def interrupt():
        # This thread runs only if the call has released the GIL.
        while not Path("pid").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        smtquery.open("store", confloc=".").solve(solvers="slow", timeout=600, jobs=1)
    assert db.sql("SELECT result FROM runs").to_pylist() == [{"result": "unknown"}]
    assert not Path("/proc", Path("pid").read_text().strip()).exists()


def test_ctrl_c_stops_a_plugin_and_a_long_statement(db):
    db.predicate(lambda formula: signal.raise_signal(signal.SIGINT), name="stops")
    with pytest.raises(KeyboardInterrupt):
        db.qlang("Select Name From * Where stops")
    endless = db.sql("SELECT sum(value) FROM generate_series(1, 1000000000000)")
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.to_pylist()


def test_the_stubs_agree_with_the_module():
    Path("mypy.ini").write_text("[mypy]\nignore_missing_imports = true\n")
    subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "mypy.ini", "smtquery._smtquery"], check=True
    )


def test_the_page_of_the_manual_works(checkout):
    shutil.copytree(checkout / "data", "data")
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 3
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)


def test_the_notebook_runs_and_shows_tables_and_a_plot(checkout):
    shutil.copytree(checkout / "data", "data")
    notebook = nbformat.read(checkout / "examples/tour.ipynb", as_version=4)
    Path("examples").mkdir()
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": "examples"}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("Cumulative" in data.get("image/svg+xml", "") for data in shown)
    assert any("<table>" in data.get("text/html", "") for data in shown)
