"use strict";
/* global element */
/* exported add, addFindings, addSection, addTable, spellCount, spellSize, spellShare, visible */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} severity
 * @property {string} summary
 * @property {string[]} evidence
 * @property {string} [next]
 */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => number | string} value by which it is sorted
 * @property {(value: number, row: T) => string} [spell] of a column of numbers
 */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/**
 * Spells out the characters that are invisible, or that reorder the text around them.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * Every name from the target comes through here, and so stays text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {HTMLElement} parent
 * @param {K} tag
 */
function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = visible(text);
  child.className = className;
  return child;
}

/** @param {number} count */
function spellCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {number} bytes */
function spellSize(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const amount = bytes / 1024 ** unit;
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${["bytes", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function spellShare(part, whole) {
  return `${(100 * part / (whole || 1)).toFixed(1)}%`;
}

/**
 * Adds it to the page's "main", with a link in its "contents".
 * @param {string} id
 * @param {string} title
 */
function addSection(id, title) {
  const section = add(element("main", HTMLElement), "section");
  section.id = id;
  add(section, "h2", title);
  add(element("contents", HTMLElement), "a", title).href = `#${id}`;
  return section;
}

/** @param {Finding[]} findings */
function addFindings(findings) {
  const section = addSection("findings", "Findings");
  if (!findings.length) {
    add(section, "p", "There are none.", "faint");
  }
  for (const finding of findings) {
    const box = add(section, "details", "", `finding ${finding.severity}`);
    const summary = add(box, "summary");
    box.open = finding.severity !== "note";
    add(summary, "b", finding.severity);
    add(summary, "span", ` (${finding.kind}) `, "faint");
    add(summary, "span", finding.summary);
    const list = add(box, "ul");
    finding.evidence.forEach((fact) => add(list, "li", fact));
    add(box, "p", finding.next ? `Next: ${finding.next}` : "");
  }
}

/**
 * A table that can be sorted. It has the rows with a text that contains what is in `search`.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} rows
 * @param {Column<T>[]} columns
 * @param {HTMLInputElement} search
 */
function addTable(parent, rows, columns, search) {
  const table = add(parent, "table");
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const more = add(parent, "button", "", "more");
  const sorted = [...rows];
  let limit = FIRST_ROWS;

  function fill() {
    const query = search.value.trim().toLowerCase();
    const found = sorted.filter((row) =>
      columns.some((column) => !column.spell && String(column.value(row)).toLowerCase().includes(query)));
    body.textContent = "";
    for (const row of found.slice(0, limit)) {
      const line = add(body, "tr");
      for (const {value, spell} of columns) {
        add(line, "td", spell ? spell(Number(value(row)), row) : String(value(row)), spell ? "number" : "");
      }
    }
    if (!found.length) {
      add(add(body, "tr"), "td", query ? "Nothing matches the search." : "None.", "faint").colSpan = columns.length;
    }
    more.hidden = found.length <= limit;
    more.textContent = `Show more (${spellCount(found.length - limit)} left)`;
  }

  for (const {title, value, spell} of columns) {
    const cell = add(head, "th", "", spell ? "number" : "");
    add(cell, "button", title).addEventListener("click", () => {
      const order = cell.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : Boolean(spell);
      head.querySelectorAll("th").forEach((each) => each.removeAttribute("aria-sort"));
      cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      sorted.sort((a, b) => (Number(value(a) > value(b)) - Number(value(a) < value(b))) * (descends ? -1 : 1));
      fill();
    });
  }
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    fill();
  });
  search.addEventListener("input", fill);
  fill();
}
