"""Opens each page and tab with each choice of its fields, and runs the commands that they show."""

import csv
import re
import shutil
import subprocess
import sys
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

URL = sys.argv[1]
LISTS = "instances", "solvers", "compare", "disputes", "trend"
CELLS = "table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.textContent))"
CHOICES = """() => [...document.querySelectorAll("#filter select")]
    .flatMap(field => [...field.options].filter(option => !option.selected).map(option => [field.name, option.value]))"""


def in_shell(command: str) -> str:
    """From another folder than that of the store."""
    ran = subprocess.run(command, shell=True, cwd="in", capture_output=True, text=True, check=False)
    assert ran.returncode == 0, (command, ran.stderr)
    return ran.stdout


def visit(page: Page, path: str, parameters: list[tuple[str, str]]) -> None:
    reply = page.goto(f"{URL}{path}?{urlencode(parameters)}")
    assert reply and reply.ok and page.get_by_role("alert").count() == 0, (page.url, page.locator("main").inner_text())


def check_queries(page: Page, printed: dict[str, list[list[str]]]) -> None:
    """The rows of each command are those of the table below it."""
    for section in page.locator("section:has(> pre)").all():
        command = section.locator("pre").inner_text()
        if command not in printed:
            printed[command] = list(csv.reader(in_shell(f"{command} --format exact-csv").splitlines()))[1:]
        rows = printed[command]
        shown = section.locator("table").evaluate(CELLS) if section.locator("table").count() else []
        if "Select Name" in command:
            stated = re.search(r"(\d+) instances?\b", section.inner_text().replace(command, ""))
            assert stated and int(stated[1]) == len(rows), (page.url, command)
            assert [row[:1] for row in shown] == rows[: len(shown)] and bool(shown) == bool(rows), (page.url, command)
        else:
            assert shown == rows, (page.url, command, shown, rows)


def each_choice(page: Page) -> None:
    printed: dict[str, list[list[str]]] = {}
    for path in LISTS:
        for start in [[]] if path == "instances" else [[], [("set", "odd")]]:
            visit(page, path, start)
            check_queries(page, printed)
            choices = [(name, value) for name, value in page.evaluate(CHOICES)]
            boxes = [("solver", box.get_attribute("value") or "") for box in page.get_by_role("checkbox").all()]
            for choice in [*choices, *boxes, ("timeout", "1.5")]:
                visit(page, path, [*start, choice])
                check_queries(page, printed)
    assert len(printed) > 100 and any("tiny" in command.lower() for command in printed), len(printed)


def each_run(page: Page) -> None:
    visit(page, "instances", [("set", "odd")])
    repeated = 0
    for name in page.locator("tbody td:first-child").all_inner_texts():
        visit(page, "instance", [("name", name)])
        for run in page.locator("details:has-text('To repeat it')").all():
            result = run.locator("summary span").first.text_content() or ""
            printed = in_shell(run.locator("pre").first.text_content() or "")
            assert result in printed.split(), (name, run.text_content(), printed)
            repeated += 1
    assert repeated > 15, repeated


def each_example(page: Page) -> None:
    visit(page, "query", [])
    for address in [link.get_attribute("href") for link in page.locator("aside a").all()]:
        page.goto(f"{URL}{address}")
        assert page.locator("#result table, #result svg").count() > 0, address


def main() -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(error.message))
        visit(page, "", [])
        each_example(page)
        each_choice(page)
        each_run(page)
        assert not faults, faults


main()
