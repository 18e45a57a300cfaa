"""Drives each page in headless Chromium. The arguments are the address of the server and the program."""

import io
import re
import shutil
import subprocess
import sys
import tarfile
from urllib.parse import urlencode

import pyarrow.parquet
from playwright.sync_api import Page, expect, sync_playwright

URL, PROGRAM = sys.argv[1:]
MARKUP = "<img src=x onerror=alert(1)>"


def visit(page: Page, path: str, /, **parameters: str) -> None:
    page.goto(f"{URL}{path}?{urlencode(parameters)}")


def shows(page: Page, *texts: str) -> None:
    for text in texts:
        expect(page.locator("#content")).to_contain_text(text)


def in_shell(command: str) -> subprocess.CompletedProcess[str]:
    """From another folder than that of the store."""
    return subprocess.run(command, shell=True, cwd="in", capture_output=True, text=True, check=False)


def each_number_of_the_overview_is_the_length_of_its_list_and_of_each_download(page: Page) -> None:
    page.goto(URL)
    links = page.locator("#content a[href^='instances']").all()
    shown = [(link.inner_text(), link.get_attribute("href") or "") for link in links]
    counts = {(found[1], address) for text, address in shown if (found := re.fullmatch(r"(?:[a-z-]+ )?(\d+)", text))}
    assert len(counts) > 40, counts
    for count, address in counts:
        text = page.request.get(f"{URL}{address}").text()
        assert re.search(rf">\s*{count} instances?\.", text), (count, address)
        download = f"{URL}download?{address.partition('?')[2]}&as="
        names, table, parquet, files = (
            page.request.get(download + kind).body() for kind in ["names", "csv", "parquet", "files"]
        )
        assert len(names.splitlines()) == len(table.splitlines()) - 1 == int(count), address
        assert pyarrow.parquet.read_metadata(io.BytesIO(parquet)).num_rows == int(count), address
        with tarfile.open(fileobj=io.BytesIO(files)) as archive:
            stated = re.search(r"files \(only (\d+) have one\)", text)
            assert len(set(archive.getnames()) - {"left-out.txt"}) == int(stated[1] if stated else count), address
            assert ("left-out.txt" in archive.getnames()) == bool(stated), address


def the_list_filters_sorts_and_goes_back(page: Page) -> None:
    visit(page, "instances", set="s")
    page.get_by_label("Family").select_option("g")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("pre")).to_contain_text("Where family = g")
    page.get_by_role("link", name="bytes").click()
    expect(page.locator("tbody tr")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("link", name="names").click()
    assert download.value.path().read_text().split() == [f"s:g:{number}.smt2" for number in range(3, 7)]
    page.get_by_label("Logic").select_option("")
    page.wait_for_load_state("networkidle")
    expect(page.get_by_label("Family")).to_have_value("g")
    page.get_by_label("Set").select_option("odd")
    expect(page.get_by_label("Family")).to_have_value("")
    page.go_back()
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(7)
    expect(page.get_by_label("Family")).to_have_value("")
    visit(page, "instances", set="s", page="9")
    page.get_by_role("link", name="last page").click()
    expect(page.locator("tbody tr")).to_have_count(7)


def the_list_marks_odd_files_keeps_a_mistyped_condition_and_shows_its_command(page: Page) -> None:
    visit(page, "instances", search="broken")
    expect(page.locator("tbody tr")).to_have_text([re.compile("odd:t:Broken.smt2.*unreadable")])
    visit(page, "instances", logic="QF_BV")
    shows(page, "no content", "files (only 0 have one)")
    visit(page, "instances")
    page.get_by_label("Condition").fill("isUNSAT(Z4)")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Z4")
    expect(page.get_by_label("Condition")).to_have_value("isUNSAT(Z4)")
    page.get_by_label("Condition").fill("isUNSAT(Z3)")
    page.keyboard.press("Enter")
    shows(page, "2 instances.")
    expect(page.get_by_title("Remove this")).to_have_count(1)
    assert in_shell(page.locator("pre").inner_text()).stdout.split() == ["odd:t:proof.smt2", "odd:t:twice.smt2"]


def an_instance_shows_its_texts_as_text(page: Page) -> None:
    page.goto(f"{URL}instances?search=onerror")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_contain_text(MARKUP)
    page.locator("summary", has_text="loud").click()
    for text in [f'(= x "{MARKUP}")', f"said {MARKUP}", "smtsolver"]:
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.locator("summary", has_text="Syntax tree").click()
    expect(page.get_by_alt_text("Syntax tree")).not_to_have_js_property("naturalWidth", 0)


def an_instance_says_which_run_is_wrong_and_why(page: Page) -> None:
    visit(page, "instance", name="odd:t:escape.smt25")
    shows(page, "because a model is valid, from Z3")
    expect(page.locator("summary", has_text="Z3")).to_have_count(2)
    expect(page.locator("summary", has_text="wrong: contradicts the verdict")).to_have_text(
        [re.compile("original input")]
    )
    command = page.locator("details", has_text="model valid").locator("pre").first.text_content() or ""
    assert in_shell(command).stdout.startswith("sat")
    visit(page, "instance", name="s:f:0.smt2")
    shows(page, "This instance is disputed", "Said sat: new@r", "Said unsat: old@r, third@r")
    visit(page, "instance", name="odd:t:twice.smt2")
    expect(page.locator("tbody tr", has_text="doubter")).to_have_text([re.compile(r"2\s*3\s*doubter.*disputed")])


def an_instance_shows_its_core_its_quantifiers_and_its_trials(page: Page) -> None:
    visit(page, "instance", name="odd:t:proof.smt2")
    shows(page, "Z3 decides 3 of 3 trials", "confirmed by CVC5", "earlier build, so no command", "mine@one unsat")
    expect(page.locator(".core")).to_have_text([re.compile("forall"), re.compile("pattern"), re.compile(r"\(f 1\)")])
    page.locator("tr", has_text="positive").get_by_role("link").click()
    expect(page.locator(":target")).to_contain_text("forall")


def solvers_are_scored_compared_and_disputed(page: Page) -> None:
    visit(page, "solvers")
    shows(page, "time limit of 10 s")
    expect(page.locator("svg")).to_contain_text("third@r")
    page.get_by_role("link", name="bits@comp and words@comp on 30 instances").click()
    expect(page.locator("svg")).to_contain_text("words@comp")
    page.get_by_label("Time limit").fill("3.5")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_text(
        [re.compile(r"bits@comp\s*0\s*30"), re.compile(r"words@comp\s*0\s*0")]
    )
    page.goto(f"{URL}solvers?solver=old@r&solver=third@r&by=benchmark")
    shows(page, "Left out", "without a result of")

    visit(page, "compare", set="many")
    shows(page, "The first 100 of 210 changes")
    visit(page, "compare", old="old@r", new="new@r", set="odd")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_label("New")).to_contain_text("mine@one")
    visit(page, "compare", old="old@r", new="third@r", set="many")
    page.locator("svg a", has_text="209 more").click()
    shows(page, "100 instances.")
    visit(page, "compare", old="old@r", new="new@r", set="s")
    shows(page, "1 wrong")
    page.locator("svg a", has_text="s:g:3.smt2").click()
    expect(page.locator("h1")).to_have_text("s:g:3.smt2")

    visit(page, "disputes")
    expect(page.locator("tbody tr").first).to_have_text(
        re.compile(r"s:f:0.smt2\s*unsat \(majority\)\s*new@r: sat, wrong")
    )
    page.get_by_label("new@r").uncheck()
    page.get_by_role("button", name="Show").click()
    shows(page, "No two of these solvers disagree")
    visit(page, "disputes", mode="incremental")
    page.get_by_role("link", name="List the 1 instance").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("twice")])

    visit(page, "trend", of="mine")
    page.get_by_role("link", name="mine@two").click()
    shows(page, "From mine@one to mine@two")


def a_result_says_where_it_is_cut_and_a_long_query_is_sent(page: Page) -> None:
    visit(page, "query", q="Extract Diff(old, new) From many")
    shows(page, "1 row.", "The first 200 of 210 rows")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").last.click()
    assert download.value.suggested_filename == "details-10s.csv"
    assert len(download.value.path().read_text().splitlines()) == 211
    visit(page, "query", q="Extract SMTPlot From many Limit 15")
    shows(page, "The first 12 of 15 pictures", "The first 20 of 30 files")
    names = ", ".join(f"'many':'t':'{number % 210}.smt2'{' ' * 80}" for number in range(700))
    page.get_by_label("Query", exact=True).fill(f"Select Name From {names}")
    page.get_by_role("button", name="Run").click()
    shows(page, "The first 200 of 210 rows")
    shared = page.url
    page.goto(URL)
    page.goto(shared)
    shows(page, "The first 200 of 210 rows")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 211


def results_stay_readable(page: Page) -> None:
    visit(page, "query", language="sql", q="SELECT 'first'; SELECT 'second'")
    expect(page.locator("tbody tr")).to_have_text(["first", "second"])
    expect(page.get_by_label("Time limit")).to_be_hidden()
    visit(page, "query", q="Select Content From odd")
    assert page.locator(".table").evaluate("table => table.scrollWidth") < 1280
    visit(page, "query", q="Extract Histogram(bytes) From many Limit 30 By name")
    assert page.locator("svg svg text").first.evaluate("text => text.getBoundingClientRect().height") > 9
    visit(page, "api/sql", q="SELECT nmae FROM instances")
    expect(page.get_by_role("alert")).to_contain_text("nmae")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("h1")).to_have_text("Overview")


def completions_fit_their_place(page: Page) -> None:
    visit(page, "query")
    editor = page.get_by_label("Query", exact=True)
    offers = page.locator("#completions button")
    editor.fill("Extract Count From * Where hasRex And True")
    editor.evaluate("editor => editor.setSelectionRange(32, 32)")
    page.keyboard.type("g")
    expect(offers.first).to_have_text("hasRegex")
    page.keyboard.press("Tab")
    expect(editor).to_have_value("Extract Count From * Where hasRegex And True")
    page.keyboard.press("Control+z")
    expect(editor).to_have_value("Extract Count From * Where hasRegx And True")
    for typed, offered in [
        ("Extract Cou", ["Count"]),
        ("Extract Mo", []),
        ("Select Name From s:", ["f", "g"]),
        ("Select Name From * Where uses(s", []),
        ("Select Name From * Where isSAT(thi", ["third@r"]),
        ("Select Name From * Where file Like 'a w", []),
        ("Extract Count From m", ["many"]),
    ]:
        editor.fill(typed)
        expect(offers).to_have_text(offered)
    page.keyboard.press("Home")
    expect(offers).to_have_count(0)
    page.get_by_label("Language").select_option("sql")
    editor.fill("SEL")
    expect(offers).to_have_text(["SELECT"])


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
    escape = "dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}))"
    page.evaluate(f"setTimeout(() => {escape}, 500); document.forms[0].requestSubmit()")
    expect(page.locator("#keys")).to_have_text("Cancelled.")
    shows(page, "the result of an earlier query")
    page.go_back()
    expect(editor).to_have_value(re.compile("hasLengh"))


def the_list_follows_the_store_and_says_when_it_cannot(page: Page) -> None:
    visit(page, "instances", search="0.smt2")
    page.locator(".table").click(position={"x": 2, "y": 2})
    shutil.copytree("in/s/f", "more/later/f")
    subprocess.run([PROGRAM, "ingest", "more"], check=True, capture_output=True)
    expect(page.get_by_role("link", name="later:f:0.smt2")).to_be_visible()
    expect(page.get_by_label("Set")).to_contain_text("later")
    page.route("**/api/revision", lambda route: route.abort())
    expect(page.locator("#notice")).to_contain_text("does not answer")


def main() -> None:
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: faults.append(line.text) if "Security Policy" in line.text else None)
        page.on("request", lambda sent: None if sent.url.startswith((URL, "data:")) else faults.append(sent.url))
        each_number_of_the_overview_is_the_length_of_its_list_and_of_each_download(page)
        the_list_filters_sorts_and_goes_back(page)
        the_list_marks_odd_files_keeps_a_mistyped_condition_and_shows_its_command(page)
        an_instance_shows_its_texts_as_text(page)
        an_instance_says_which_run_is_wrong_and_why(page)
        an_instance_shows_its_core_its_quantifiers_and_its_trials(page)
        solvers_are_scored_compared_and_disputed(page)
        a_result_says_where_it_is_cut_and_a_long_query_is_sent(page)
        results_stay_readable(page)
        completions_fit_their_place(page)
        a_query_is_completed_run_corrected_and_cancelled(page)
        the_list_follows_the_store_and_says_when_it_cannot(page)
        assert not faults, faults


main()
