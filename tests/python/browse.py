"""Drives each page in headless Chromium. The arguments are the address of the server and the program."""

import re
import shutil
import subprocess
import sys

from playwright.sync_api import Page, expect, sync_playwright

URL, PROGRAM = sys.argv[1:]
MARKUP = "<img src=x onerror=alert(1)>"


def each_number_of_the_overview_leads_to_as_many_instances(page: Page) -> None:
    page.goto(URL)
    links = page.locator("#content a[href^='instances']").all()
    shown = [(link.inner_text(), link.get_attribute("href")) for link in links]
    counts = {(found[1], address) for text, address in shown if (found := re.fullmatch(r"(?:[a-z-]+ )?(\d+)", text))}
    assert len(counts) > 15, counts
    for count, address in counts:
        page.goto(f"{URL}{address}")
        expect(page.locator("#content")).to_contain_text(re.compile(rf"(?<!\d){count} instances?\."))


def the_list_filters_sorts_and_goes_back(page: Page) -> None:
    page.goto(f"{URL}instances")
    page.get_by_label("Family").select_option("g")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("pre")).to_contain_text("Where family = g")
    page.get_by_role("link", name="bytes").click()
    expect(page.locator("tbody tr")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("link", name="names").click()
    assert download.value.path().read_text().split() == [f"s:g:{number}.smt2" for number in range(3, 7)]
    page.go_back()
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(8)


def an_instance_shows_its_texts_as_text(page: Page) -> None:
    page.goto(f"{URL}instances?search=onerror")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_contain_text(MARKUP)
    page.locator("summary", has_text="loud").click()
    for text in [f'(= x "{MARKUP}")', f"said {MARKUP}", "smtquery smtsolver loud"]:
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.locator("summary", has_text="Syntax tree").click()
    expect(page.get_by_alt_text("Syntax tree")).not_to_have_js_property("naturalWidth", 0)


def solvers_are_scored_compared_and_disputed(page: Page) -> None:
    page.goto(f"{URL}solvers?solver=old@r&solver=new@r")
    expect(page.locator("svg")).to_contain_text("virtual best")
    page.get_by_role("link", name="Disputes").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"s:f:0.smt2\s*unsat\s*sat")] * 2)
    page.goto(f"{URL}compare?old=old@r&new=new@r")
    expect(page.locator("#content")).to_contain_text("1 wrong")
    page.locator("svg a", has_text="s:g:3.smt2").click()
    expect(page.locator("h1")).to_have_text("s:g:3.smt2")


def a_query_is_completed_run_corrected_and_cancelled(page: Page) -> None:
    page.goto(f"{URL}query")
    editor = page.get_by_label("Query", exact=True)
    # The browser moves the focus only when it next draws the page, which may be after the page has loaded.
    expect(editor).to_be_focused()
    page.keyboard.type("Extract MatchingP")
    page.keyboard.press("Tab")
    page.keyboard.insert_text("\tFrom * Where hasLengh")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("the nearest is `hasLength`")
    page.wait_for_load_state()
    expect(editor).to_be_focused()
    page.keyboard.type("hasLength")
    page.keyboard.press("Control+Enter")
    expect(page.locator("svg")).to_be_visible()
    page.get_by_label("Language").select_option("sql")
    editor.fill("SELECT sum(value) FROM generate_series(1, 1000000000000)")
    # Playwright waits for a navigation before it does anything else, so the page has to press the buttons itself.
    page.evaluate("setTimeout(() => document.getElementById('cancel').click(), 500); document.forms[0].requestSubmit()")
    expect(page.get_by_role("status")).to_have_text("Cancelled.")


def the_overview_follows_the_store(page: Page) -> None:
    page.goto(URL)
    shutil.copytree("in/s/f", "more/later/f")
    subprocess.run([PROGRAM, "ingest", "more"], check=True, capture_output=True)
    expect(page.get_by_role("link", name="later")).to_be_visible()


def main() -> None:
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: faults.append(line.text) if "Security Policy" in line.text else None)
        page.on("request", lambda own: None if own.url.startswith((URL, "data:")) else faults.append(own.url))
        each_number_of_the_overview_leads_to_as_many_instances(page)
        the_list_filters_sorts_and_goes_back(page)
        an_instance_shows_its_texts_as_text(page)
        solvers_are_scored_compared_and_disputed(page)
        a_query_is_completed_run_corrected_and_cancelled(page)
        the_overview_follows_the_store(page)
        assert not faults, faults


main()
