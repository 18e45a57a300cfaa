// What the pages do beyond links and forms. They all work without it.

import { hasNames, setUpCompletion } from "./completion.js";

const FOLLOW_MILLISECONDS = 3000;
/** Servers and proxies refuse longer addresses, so such a request is sent as a form. */
const LONGEST_ADDRESS = 8000;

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
  setUpCompletion(editor, language, list);
  editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());
  if (!hasNames()) fetchNames().catch(() => giveNotice("The server does not answer."));
}

/**
 * A query that is too long for an address is sent as a form. It then stands behind the `#`, which no server sees.
 * @param {HTMLFormElement} form
 */
function setUpAddress(form) {
  form.addEventListener("formdata", ({ formData }) => {
    if (formData.get("language") === "sql") ["solvers", "timeout", "mode"].forEach((name) => formData.delete(name));
  });
  form.addEventListener("submit", () => {
    const parameters = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)])).toString();
    const isLong = parameters.length > LONGEST_ADDRESS;
    form.method = isLong ? "post" : "get";
    form.action = isLong ? `query#${parameters}` : "query";
  });
  const shared = new URLSearchParams(location.hash.slice(1));
  if (shared.has("q") && !form.querySelector("textarea")?.value) sendAsForm("query", shared);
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
 * Gives the fields after a changed one the choices that go with it. What was chosen stays if it is among them.
 * @param {HTMLFormElement} form
 */
function setUpPlaces(form) {
  const fields = ["set", "logic", "family"].map((name) => form.elements.namedItem(name)).filter((field) => field instanceof HTMLSelectElement);
  const narrow = async (/** @type {number} */ changed) => {
    const chosen = new URLSearchParams(fields.map((field) => [field.name, field.value]));
    /** @type {Record<string, string[]>} */
    const choices = await (await fetch(`api/places?${chosen}`)).json();
    for (const field of fields.slice(changed + 1)) {
      const value = field.value;
      field.replaceChildren(field.options[0], ...choices[field.name].map((choice) => new Option(choice, choice)));
      field.value = choices[field.name].includes(value) ? value : "";
    }
  };
  /** @type {Promise<void> | null} */
  let narrowing = null;
  fields.forEach((field, index) =>
    field.addEventListener("change", () => {
      narrowing = narrow(index)
        .catch(() => giveNotice("The server does not answer."))
        .finally(() => (narrowing = null));
    }),
  );
  form.addEventListener("submit", (event) => {
    if (!narrowing) return;
    event.preventDefault();
    narrowing.then(() => form.submit());
  });
}

/**
 * @param {string} path
 * @param {URLSearchParams} parameters
 */
function sendAsForm(path, parameters) {
  const form = Object.assign(document.createElement("form"), { method: "post", action: `${path}#${parameters}`, hidden: true });
  form.append(...[...parameters].map(([name, value]) => Object.assign(document.createElement("textarea"), { name, value })));
  document.body.appendChild(form).submit();
}

/** @param {MouseEvent} event */
function sendLongLinkAsForm(event) {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement) || link.search.length <= LONGEST_ADDRESS) return;
  event.preventDefault();
  sendAsForm(link.pathname, new URLSearchParams(link.search));
}

const [consoleForm, filterForm] = ["console", "filter"].map((id) => document.getElementById(id));
if (consoleForm instanceof HTMLFormElement) [setUpEditor, setUpAddress, setUpCancelling].forEach((setUp) => setUp(consoleForm));
if (filterForm instanceof HTMLFormElement) setUpPlaces(filterForm);
// After Back, a browser would show what was typed last above the result of what was sent before.
addEventListener("pageshow", (event) => event.persisted && [...document.forms].forEach((form) => form.reset()));
addEventListener("click", sendLongLinkAsForm);
setTimeout(followStore, FOLLOW_MILLISECONDS);
