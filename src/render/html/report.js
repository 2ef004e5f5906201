"use strict";
/* global element */
/* exported add, addFindings, addGrowingList, addSection, addShape, addTable */
/* exported spellCount, spellNumberOf, spellSize, spellShare, visible, withoutPackages */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} severity
 * @property {string} summary
 * @property {string[]} threads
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
const FIRST_FINDINGS = 20;
const OPEN_FINDINGS = 4;
const MORE_ITEMS = 50;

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

/**
 * The same for SVG.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addShape(parent, tag, attributes, text = "") {
  const namespace = document.querySelector("svg")?.namespaceURI ?? null; // that keeps URLs out of the page
  const shape = parent.appendChild(document.createElementNS(namespace, tag));
  Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, String(value)));
  shape.textContent = visible(text);
  return shape;
}

/**
 * The end of a Java name says more than its package.
 * @param {string} text
 */
function withoutPackages(text) {
  return text.replace(/\b([a-z][a-z0-9_]*\.)+(?=[A-Z])/g, "");
}

/** @param {number} count */
function spellCount(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function spellNumberOf(count, noun) {
  return `${spellCount(count)} ${noun}${count === 1 ? "" : "s"}`;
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

/**
 * A list that grows by a button, since a browser is slow to lay out thousands of anything.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} first how many to begin with
 * @param {(list: HTMLElement, item: T) => void} addItem
 */
function addGrowingList(parent, items, first, addItem) {
  const list = add(parent, "div", "", "list");
  const more = add(parent, "button", "", "more");
  let count = 0;

  /** @param {number} step */
  function grow(step) {
    items.slice(count, count += step).forEach((item) => addItem(list, item));
    more.hidden = count >= items.length;
    more.textContent = `Show more (${spellCount(items.length - count)} left)`;
  }

  more.addEventListener("click", () => {
    const last = list.children.length;
    grow(MORE_ITEMS);
    /** @type {HTMLElement | null} */
    const control = list.children[last].querySelector("summary, button, a");
    control?.focus();
  });
  grow(first);
}

/**
 * @param {Finding[]} findings
 * @param {(box: HTMLElement, finding: Finding) => void} [addLinks]
 */
function addFindings(findings, addLinks) {
  const section = addSection("findings", "Findings");
  if (!findings.length) {
    add(section, "p", "There are none.", "faint");
  }
  addGrowingList(section, findings, FIRST_FINDINGS, (parent, finding) => {
    const box = add(parent, "details", "", `finding ${finding.severity}`);
    const summary = add(box, "summary");
    box.open = finding.severity !== "note" && findings.indexOf(finding) < OPEN_FINDINGS;
    add(summary, "b", finding.severity);
    add(summary, "span", ` (${finding.kind}) `, "faint");
    add(summary, "span", finding.summary);
    const list = add(box, "ul");
    finding.evidence.forEach((fact) => add(list, "li", fact));
    const next = add(box, "p", finding.next ? "Next: " : "");
    finding.next?.split(/`(jhsdb-c (?:[^`'\\]|'[^']*'|\\')*)`/).forEach((text, i) => add(next, i % 2 ? "code" : "span", text));
    addLinks?.(box, finding);
  });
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
