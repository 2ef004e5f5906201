"use strict";
/* global add, addDominators, addFindings, addHeapTotals, addSection, addTable, element, focusOnSlash, show */
/* global spellCount, spellShare, spellSize, visible */

/**
 * These are as docs/json.md gives them.
 * @typedef {{instances: number, objects: number, shallow: number, retained: number}} Amounts
 * @typedef {Amounts & {name: string, path: string, grown: number, before?: Amounts}} Growth
 * @typedef {{text?: string, cut?: boolean, class?: string, state?: string, owner?: string,
 *   count: number, bytes: number, estimated?: boolean}} Waste
 * @typedef {object} HeapTables
 * @property {string} source
 * @property {Finding[]} findings
 * @property {(Amounts & {name: string})[]} classes
 * @property {(Share & {address?: string, classes: number})[]} loaders
 * @property {(Amounts & {path: string, class: string})[]} paths
 * @property {Record<"duplicate_strings" | "empty_collections" | "sparse_collections", Waste> &
 *   Record<"strings" | "string_owners" | "collections" | "collection_owners", Waste[]>} waste
 * @property {{baseline: {objects: number, bytes: number}, caveats: string[], paths: Growth[],
 *   classes: Growth[]}} [growth]
 */

/** @type {Dominators & HeapTables} */
const heap = JSON.parse(element("data", HTMLScriptElement).text);
const search = element("search", HTMLInputElement);

/**
 * @param {Growth} row
 * @param {"objects" | "instances"} key
 */
function countAdded(row, key) {
  return row.before ? row[key] - row.before[key] : 0;
}

/**
 * @param {string} title
 * @param {"retained" | "shallow"} size
 * @param {"objects" | "instances"} count
 * @returns {Column<Growth>[]}
 */
function growthColumns(title, size, count) {
  return [
    {title: "Grown by", value: (row) => row.grown, spell: (bytes, row) => `${row.before ? "" : "\u2265 "}${spellSize(bytes)}`},
    {title: "Before", value: (row) => row[size] - row.grown, spell: (bytes, row) => `${row.before ? "" : "\u2264 "}${spellSize(bytes)}`},
    {title: size === "retained" ? "Retained" : "Shallow", value: (row) => row[size], spell: spellSize},
    {title: `More ${count}`, value: (row) => countAdded(row, count), spell: (added, row) => row.before ? spellCount(added) : "?"},
    {title, value: (row) => row.path ?? row.name},
  ];
}

function addGrowth() {
  if (!heap.growth) {
    return;
  }
  const {baseline, caveats, paths, classes} = heap.growth;
  const section = addSection("growth", "Growth");
  add(section, "p", `The baseline had ${spellCount(baseline.objects)} objects in ${spellSize(baseline.bytes)}, so the heap has ` +
    `${heap.bytes < baseline.bytes ? "shrunk" : "grown"} by ${spellSize(Math.abs(heap.bytes - baseline.bytes))}.`);
  caveats.forEach((caveat) => add(section, "p", caveat, "warning"));
  addTable(section, paths, growthColumns("Path", "retained", "objects"), search);
  addTable(section, classes, growthColumns("Class", "shallow", "instances"), search);
}

function addTables() {
  /** @type {Column<{retained: number}>[]} */
  const retained = [
    {title: "Retained", value: (row) => row.retained, spell: spellSize},
    {title: "Share", value: (row) => row.retained, spell: (bytes) => spellShare(bytes, heap.bytes)},
  ];
  /** @type {Column<{instances: number}>} */
  const instances = {title: "Instances", value: (row) => row.instances, spell: spellCount};
  addTable(addSection("classes", "Classes"), heap.classes, [
    ...retained, {title: "Shallow", value: (row) => row.shallow, spell: spellSize}, instances,
    {title: "Class", value: (row) => row.name},
  ], search);
  addTable(addSection("loaders", "Class loaders"), heap.loaders, [
    ...retained, {title: "Classes", value: (row) => row.classes, spell: spellCount}, instances,
    {title: "Class loader", value: (row) => row.class ? `${row.class} ${row.address}` : "the boot loader"},
  ], search);
  addTable(addSection("paths", "Paths"), [...heap.paths].sort((a, b) => b.retained - a.retained), [
    ...retained, instances, {title: "Path", value: (row) => row.path}, {title: "Class", value: (row) => row.class},
  ], search);
}

function addWaste() {
  const {waste} = heap;
  const section = addSection("waste", "Waste");
  /** @param {Waste} row */
  const about = (row) => row.estimated ? "about " : "";
  /** @type {Column<Waste>[]} */
  const amounts = [
    {title: "Wasted", value: (row) => row.bytes, spell: (bytes, row) => about(row) + spellSize(bytes)},
    {title: "Count", value: (row) => row.count, spell: (count, row) => about(row) + spellCount(count)},
  ];
  /** @type {Record<string, Column<Waste>>} */
  const {text, collection, owner} = {
    text: {title: "Duplicate string", value: (row) => `"${row.text ?? ""}${row.cut ? "\u2026" : ""}"`},
    collection: {title: "Collection", value: (row) => `${row.state} ${row.class}`},
    owner: {title: "Holder", value: (row) => row.owner ?? ""},
  };
  add(section, "p", `Duplicate strings waste ${spellSize(waste.duplicate_strings.bytes)}, empty collections ` +
    `${spellSize(waste.empty_collections.bytes)}, and sparse ones ${spellSize(waste.sparse_collections.bytes)}.`);
  addTable(section, waste.strings, [...amounts, text, owner], search);
  addTable(section, waste.string_owners, [...amounts, {...owner, title: "Holder of duplicate strings"}], search);
  addTable(section, waste.collections, [...amounts, collection], search);
  addTable(section, waste.collection_owners, [...amounts, collection, owner], search);
}

show("heading", document.title = visible(`The heap of ${heap.source}`));
addHeapTotals(element("header", HTMLElement), heap);
addFindings(heap.findings);
addGrowth();
addDominators(heap, addSection("treemap", "Treemap"), addSection("tree", "Tree"), search, element("matched", HTMLElement));
addTables();
addWaste();
focusOnSlash(search);
