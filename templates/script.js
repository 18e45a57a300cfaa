// What the pages do beyond links and forms. They all work without it.

const FOLLOW_MILLISECONDS = 3000;
const MOST_COMPLETIONS = 8;

/** Shows the page anew whenever the store has changed, unless the visitor is reading something in it. */
async function followStore() {
  const main = document.querySelector("main");
  const content = document.getElementById("content");
  if (!main?.dataset.revision || !content) return;
  const isInUse = content.matches(":focus-within") || content.querySelector("details[open]") || getSelection()?.toString();
  try {
    if (!document.hidden && !isInUse && (await (await fetch("api/revision")).text()) !== main.dataset.revision) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const [revision, fresh] = [page.querySelector("main")?.dataset.revision, page.getElementById("content")];
      if (revision && fresh) {
        main.dataset.revision = revision;
        content.replaceWith(fresh);
      }
    }
  } catch {
    // The server may be back by the next time.
  }
  setTimeout(followStore, FOLLOW_MILLISECONDS);
}

/**
 * The names that the side of the page lists for a language.
 * @param {string} language
 * @returns {string[]}
 */
function wordsOf(language) {
  const groups = [...document.querySelectorAll(`[data-words="${language === "sql" ? "SQL" : "QLANG"}"]`)];
  const names = groups.flatMap((group) => [...group.querySelectorAll(language === "sql" ? "summary, span" : "span")]);
  return [...new Set(names.map((name) => (name.textContent ?? "").replace(/\(.*/, "")))];
}

/**
 * @param {HTMLTextAreaElement} editor
 * @param {HTMLSelectElement} language
 * @param {HTMLElement} list
 */
function offerCompletions(editor, language, list) {
  const typed = /[\w@+-]*$/.exec(editor.value.slice(0, editor.selectionStart))?.[0] ?? "";
  const fits = (/** @type {string} */ word) => word !== typed && word.toLowerCase().startsWith(typed.toLowerCase());
  const words = typed ? wordsOf(language.value).filter(fits).slice(0, MOST_COMPLETIONS) : [];
  const button = (/** @type {string} */ word) => {
    const choice = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: word });
    choice.addEventListener("click", () => {
      editor.setRangeText(word, editor.selectionStart - typed.length, editor.selectionStart, "end");
      editor.focus();
      list.replaceChildren();
    });
    return choice;
  };
  list.replaceChildren(...words.map(button));
}

/** @param {HTMLFormElement} form */
function setUpConsole(form) {
  const [editor, language] = [form.querySelector("textarea"), form.querySelector("select")];
  const [list, status, cancel] = ["completions", "keys", "cancel"].map((id) => document.getElementById(id));
  if (!editor || !language || !list || !status || !(cancel instanceof HTMLButtonElement)) return;
  const { start, end } = editor.dataset;
  editor.setSelectionRange(Number(start ?? editor.value.length), Number(end ?? editor.value.length));
  editor.addEventListener("input", () => offerCompletions(editor, language, list));
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      form.requestSubmit();
    } else if (event.key === "Tab" && !event.shiftKey && list.firstElementChild instanceof HTMLElement) {
      event.preventDefault();
      list.firstElementChild.click();
    } else if (event.key === "Escape") {
      list.replaceChildren();
      cancel.click();
    }
  });
  const keys = status.textContent;
  const show = (/** @type {string | null} */ words, /** @type {boolean} */ isRunning) => {
    status.textContent = words;
    cancel.disabled = !isRunning;
  };
  form.addEventListener("submit", () => show("Running…", true));
  addEventListener("pageshow", () => show(keys, false));
  cancel.addEventListener("click", () => {
    // That closes the connection, and the server then ends the query.
    stop();
    show("Cancelled.", false);
  });
}

const consoleForm = document.getElementById("console");
if (consoleForm instanceof HTMLFormElement) setUpConsole(consoleForm);
setTimeout(followStore, FOLLOW_MILLISECONDS);
