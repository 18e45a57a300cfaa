// Completion in the editor of the query page. The names come from the side of that page.

const MOST_COMPLETIONS = 8;
const SQL_KEYWORDS = "FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN USING ON AS AND OR NOT DISTINCT DESC LIKE".split(" ");
const QUOTED = /'[^']*'|"[^"]*"/g;

/** @type {Map<string, Promise<string[]>>} */
const tracksBySet = new Map();

/**
 * The names that the side of the page lists for a language, by the title of their group. A call has its parameters.
 * @param {string} language
 * @returns {Map<string, string[]>}
 */
function namesOf(language) {
  const groups = [...document.querySelectorAll(`[data-language="${language.toUpperCase()}"]`)];
  const names = (/** @type {Element} */ group) => [...group.querySelectorAll("span")].map((name) => name.textContent ?? "");
  return new Map(groups.map((group) => [group.getAttribute("data-words") ?? "", names(group)]));
}

export function hasNames() {
  return namesOf("sql").size > 0;
}

/** @param {string} set */
function tracksOf(set) {
  const ask = async () => (await fetch(`api/tracks?${new URLSearchParams({ set })}`)).json();
  const tracks = tracksBySet.get(set) ?? ask().catch(() => []);
  tracksBySet.set(set, tracks);
  return tracks;
}

/**
 * @param {string} text
 * @param {string} pattern
 */
function endsWith(text, pattern) {
  return new RegExp(`(?:${pattern})\\s*$`, "i").test(text);
}

/** @param {string} before */
function sqlWordsAfter(before) {
  const names = namesOf("sql");
  const tables = [...names.keys()].filter((name) => name !== "functions");
  if (endsWith(before, "^|;")) return ["SELECT", "WITH"];
  if (endsWith(before, "\\b(?:from|join)")) return tables;
  const named = tables.filter((table) => new RegExp(`\\b${table}\\b`, "i").test(before));
  return [...SQL_KEYWORDS, "SELECT", ...[...(named.length ? named : tables), "functions"].flatMap((group) => names.get(group) ?? [])];
}

/** @param {string} before */
function qlangWordsAfter(before) {
  const names = namesOf("qlang");
  const of = (/** @type {string[]} */ ...groups) => groups.flatMap((group) => names.get(group) ?? []);
  const conditions = [...of("predicates", "columns"), "Not"];
  if (endsWith(before, "^")) return ["Select", "Extract"];
  if (endsWith(before, "\\bextract")) return of("extractors");
  const called = /(\w+)\((?:[^()]*,)?\s*$/.exec(before)?.[1].toLowerCase();
  const call = of("predicates", "extractors").find((name) => name.toLowerCase().startsWith(`${called}(`));
  if (call?.includes("(conditions")) return conditions;
  if (call?.includes("(places")) return of("sets");
  if (call?.includes("(column")) return of("columns");
  if (call) return /\((?:solver|a, b)/.test(call) ? of("solvers") : [];
  if (endsWith(before, "\\b(?:from|except)(?:\\s+\\S+\\s*,)*")) return of("sets");
  if (endsWith(before, "\\b(?:where|and|or|not)[\\s(]*")) return conditions;
  if (endsWith(before, "\\b(?:select|by|per)|[,<>=+/-]")) return of("columns");
  return of("keywords").filter((keyword) => !["Select", "Extract"].includes(keyword));
}

/**
 * The words that could stand at `caret`, and the stretch of `text` that one of them would replace.
 * @param {string} language
 * @param {string} text
 * @param {number} caret
 */
async function completionsAt(language, text, caret) {
  const before = text.slice(0, caret);
  const place = language === "qlang" ? /\b(?:from|except)(?:\s+\S+\s*,)*\s*([^\s,:]+):([^\s,:]*)$/i.exec(before) : null;
  const letters = place ? "[^\\s,:]*" : "[\\w@+-]*";
  const typed = place?.[2] ?? new RegExp(`${letters}$`).exec(before)?.[0] ?? "";
  const start = caret - typed.length;
  const end = caret + (new RegExp(`^${letters}`).exec(text.slice(caret))?.[0].length ?? 0);
  const context = before.slice(0, start).replace(QUOTED, "_");
  let words = /** @type {string[]} */ ([]);
  if (place) {
    words = await tracksOf(place[1]);
  } else if (typed && !/['"]|:[^\s,]*$/.test(context)) {
    words = (language === "sql" ? sqlWordsAfter : qlangWordsAfter)(context).map((word) => word.replace(/^(\w+)\(.*/, "$1"));
  }
  const fits = (/** @type {string} */ word) => word !== text.slice(start, end) && word.replace(/^'/, "").toLowerCase().startsWith(typed.toLowerCase());
  return { start, end, words: [...new Set(words.filter(fits))] };
}

/**
 * @param {HTMLTextAreaElement} editor
 * @param {HTMLSelectElement} language
 * @param {HTMLElement} list
 */
async function offerCompletions(editor, language, list) {
  const { value, selectionStart: caret } = editor;
  list.replaceChildren();
  const { start, end, words } = await completionsAt(language.value, value, caret);
  if (editor.value !== value || editor.selectionStart !== caret) return;
  const button = (/** @type {string} */ word) => {
    const choice = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: word });
    choice.addEventListener("click", () => {
      editor.focus();
      editor.setSelectionRange(start, end);
      // No other way to change the text lets the visitor undo it.
      document.execCommand("insertText", false, word);
    });
    return choice;
  };
  list.dataset.caret = String(caret);
  list.replaceChildren(...words.slice(0, MOST_COMPLETIONS).map(button));
}

/**
 * @param {HTMLTextAreaElement} editor
 * @param {HTMLSelectElement} language
 * @param {HTMLElement} list
 */
export function setUpCompletion(editor, language, list) {
  const dropStale = () => list.dataset.caret === String(editor.selectionStart) || list.replaceChildren();
  editor.addEventListener("input", () => offerCompletions(editor, language, list));
  editor.addEventListener("keyup", dropStale);
  editor.addEventListener("click", dropStale);
  editor.addEventListener("keydown", (event) => {
    dropStale();
    if (event.key === "Tab" && !event.shiftKey && list.firstElementChild instanceof HTMLElement) {
      event.preventDefault();
      list.firstElementChild.click();
    } else if (event.key === "Escape") {
      list.replaceChildren();
    }
  });
}
