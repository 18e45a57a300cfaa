// What the pages do beyond links and forms. They all work without it.

const FOLLOW_MILLISECONDS = 3000;
const MOST_COMPLETIONS = 8;
/** Servers and proxies refuse longer addresses, so such a request is sent as a form. */
const LONGEST_ADDRESS = 4000;
const SQL_KEYWORDS = "FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN USING ON AS AND OR NOT DISTINCT DESC LIKE".split(" ");

/**
 * Shows `words` at the top of the page, or nothing.
 * @param {string} words
 */
function giveNotice(words) {
  const notice = document.getElementById("notice");
  if (notice) Object.assign(notice, { textContent: words, hidden: !words });
}

/**
 * Gives the fields of the filter the choices that they have on `page`. What the visitor has chosen stays.
 * @param {Document} page
 */
function renewChoices(page) {
  const fresh = [...page.querySelectorAll("#filter label")];
  for (const label of document.querySelectorAll("#filter label")) {
    const field = label.querySelector("select");
    const choices = fresh.find((other) => other.firstChild?.textContent === label.firstChild?.textContent)?.querySelector("select");
    if (!field || !choices || field === document.activeElement) continue;
    const value = field.value;
    field.replaceChildren(...choices.children);
    field.value = value;
  }
  const [boxes, freshBoxes] = [document, page].map((root) => root.querySelector("#filter fieldset"));
  if (boxes && freshBoxes && boxes.textContent !== freshBoxes.textContent) boxes.replaceWith(freshBoxes);
}

/** Shows the page anew whenever the store has changed. It says so where it cannot. */
async function followStore() {
  const main = document.querySelector("main");
  const content = document.getElementById("content");
  if (!main?.dataset.revision || !content) return;
  try {
    const reply = document.hidden ? null : await fetch("api/revision");
    if (reply && !reply.ok) throw new Error(reply.statusText);
    const hasChanged = reply && (await reply.text()) !== main.dataset.revision;
    if (hasChanged && getSelection()?.toString()) {
      giveNotice("The store has changed. This page follows once no text is selected.");
    } else if (hasChanged) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const revision = page.querySelector("main")?.dataset.revision;
      const fresh = page.getElementById("content");
      if (!revision || !fresh) throw new Error("the page has no content");
      main.dataset.revision = revision;
      renewChoices(page);
      content.replaceWith(fresh);
      giveNotice("");
    } else if (reply) {
      giveNotice("");
    }
  } catch {
    giveNotice("The server does not answer, so this page may be out of date.");
  }
  setTimeout(followStore, FOLLOW_MILLISECONDS);
}

/**
 * The names that the side of the page lists for a language, by the title of their group.
 * @param {string} language
 * @returns {Map<string, string[]>}
 */
function namesOf(language) {
  const groups = [...document.querySelectorAll(`[data-language="${language.toUpperCase()}"]`)];
  const names = (/** @type {Element} */ group) => [...group.querySelectorAll("span")].map((name) => (name.textContent ?? "").replace(/\(.*/, ""));
  return new Map(groups.map((group) => [group.getAttribute("data-words") ?? "", names(group)]));
}

/**
 * The words that can stand after the text `before`.
 * @param {string} language
 * @param {string} before
 * @returns {string[]}
 */
function wordsAfter(language, before) {
  const names = namesOf(language);
  const of = (/** @type {string[]} */ ...groups) => groups.flatMap((group) => names.get(group) ?? []);
  const follows = (/** @type {string} */ pattern) => new RegExp(`(?:${pattern})\\s*$`, "i").test(before);
  if (language === "sql") {
    const tables = [...names.keys()].filter((name) => name !== "functions");
    if (follows("^|;")) return ["SELECT", "WITH"];
    if (follows("\\b(?:from|join)")) return tables;
    const named = tables.filter((table) => new RegExp(`\\b${table}\\b`, "i").test(before));
    return [...SQL_KEYWORDS, "SELECT", ...of(...(named.length ? named : tables), "functions")];
  }
  if (follows("^")) return ["Select", "Extract"];
  if (follows("\\bextract")) return of("extractors");
  if (follows("\\w\\((?:[^()]*,)?")) return of("solvers", "columns");
  if (follows("\\bfrom(?:\\s+\\S+\\s*,)*")) return of("sets");
  if (follows("\\b(?:where|and|or|not)[\\s(]*")) return [...of("predicates", "columns"), "Not"];
  if (follows("\\b(?:select|by|per)|[,<>=+/-]")) return of("columns");
  return of("keywords").filter((keyword) => !["Select", "Extract"].includes(keyword));
}

/**
 * @param {HTMLTextAreaElement} editor
 * @param {HTMLSelectElement} language
 * @param {HTMLElement} list
 */
function offerCompletions(editor, language, list) {
  const end = editor.selectionStart;
  const typed = /[\w@+-]*$/.exec(editor.value.slice(0, end))?.[0] ?? "";
  const start = end - typed.length;
  const fits = (/** @type {string} */ word) => word !== typed && word.replace(/^'/, "").toLowerCase().startsWith(typed.toLowerCase());
  const words = typed ? [...new Set(wordsAfter(language.value, editor.value.slice(0, start)).filter(fits))] : [];
  const button = (/** @type {string} */ word) => {
    const choice = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: word });
    choice.addEventListener("click", () => {
      editor.setRangeText(word, start, end, "end");
      editor.focus();
      list.replaceChildren();
    });
    return choice;
  };
  list.dataset.caret = String(end);
  list.replaceChildren(...words.slice(0, MOST_COMPLETIONS).map(button));
}

/** The page that refuses a request past a limit has no names, since the process that knew them has ended. */
async function fetchNames() {
  const page = new DOMParser().parseFromString(await (await fetch("query")).text(), "text/html");
  const side = page.querySelector("aside");
  if (side) document.querySelector("aside")?.replaceWith(side);
}

/** @param {HTMLFormElement} form */
function setUpEditor(form) {
  const editor = form.querySelector("textarea");
  const language = form.querySelector("select");
  const list = document.getElementById("completions");
  if (!editor || !language || !list) return;
  const { start, end } = editor.dataset;
  editor.setSelectionRange(Number(start ?? editor.value.length), Number(end ?? editor.value.length));
  const dropStaleCompletions = () => list.dataset.caret === String(editor.selectionStart) || list.replaceChildren();
  editor.addEventListener("input", () => offerCompletions(editor, language, list));
  editor.addEventListener("keyup", dropStaleCompletions);
  editor.addEventListener("click", dropStaleCompletions);
  editor.addEventListener("keydown", (event) => {
    dropStaleCompletions();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      form.requestSubmit();
    } else if (event.key === "Tab" && !event.shiftKey && list.firstElementChild instanceof HTMLElement) {
      event.preventDefault();
      list.firstElementChild.click();
    } else if (event.key === "Escape") {
      list.replaceChildren();
    }
  });
  if (namesOf("sql").size === 0) fetchNames().catch(() => giveNotice("The server does not answer."));
}

/** @param {HTMLFormElement} form */
function setUpCancelling(form) {
  const [status, cancel, result] = ["keys", "cancel", "result"].map((id) => document.getElementById(id));
  if (!status || !result || !(cancel instanceof HTMLButtonElement)) return;
  const keys = status.textContent;
  const mark = Object.assign(document.createElement("p"), { className: "warning", textContent: "This is the result of an earlier query." });
  const show = (/** @type {string | null} */ words, /** @type {boolean} */ isRunning) => {
    status.textContent = words;
    cancel.disabled = !isRunning;
  };
  form.addEventListener("submit", () => {
    form.method = (form.querySelector("textarea")?.value.length ?? 0) > LONGEST_ADDRESS / 3 ? "post" : "get";
    result.classList.add("stale");
    show("Running…", true);
  });
  addEventListener("pageshow", () => {
    result.classList.remove("stale");
    mark.remove();
    show(keys, false);
  });
  addEventListener("keydown", (event) => event.key === "Escape" && cancel.click());
  cancel.addEventListener("click", () => {
    // That closes the connection, and the server then ends the query.
    stop();
    if (result.textContent?.trim()) result.prepend(mark);
    show("Cancelled.", false);
  });
}

/**
 * A new set may have neither the logic nor the family that were chosen in the old one.
 * @param {HTMLFormElement} form
 */
function setUpPlaces(form) {
  const fields = ["set", "logic", "family"].map((name) => form.elements.namedItem(name)).filter((field) => field instanceof HTMLSelectElement);
  fields.forEach((field, index) => field.addEventListener("change", () => fields.slice(index + 1).forEach((later) => (later.value = ""))));
}

/** @param {MouseEvent} event */
function sendLongLinkAsForm(event) {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement) || link.search.length <= LONGEST_ADDRESS) return;
  event.preventDefault();
  const form = Object.assign(document.createElement("form"), { method: "post", action: link.pathname, hidden: true });
  form.append(...[...new URLSearchParams(link.search)].map(([name, value]) => Object.assign(document.createElement("textarea"), { name, value })));
  document.body.appendChild(form).submit();
}

const [consoleForm, filterForm] = ["console", "filter"].map((id) => document.getElementById(id));
if (consoleForm instanceof HTMLFormElement) [setUpEditor, setUpCancelling].forEach((setUp) => setUp(consoleForm));
if (filterForm instanceof HTMLFormElement) setUpPlaces(filterForm);
// After Back, a browser would show what was typed last above the result of what was sent before.
addEventListener("pageshow", (event) => event.persisted && [...document.forms].forEach((form) => form.reset()));
addEventListener("click", sendLongLinkAsForm);
setTimeout(followStore, FOLLOW_MILLISECONDS);
