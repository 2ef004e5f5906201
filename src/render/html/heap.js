"use strict";
/* global add, addFindings, addSection, addTable, addTree, addTreemap, element, show */
/* global spellCount, spellShare, spellSize, visible */

/**
 * These are as docs/json.md gives them.
 * @typedef {{class?: string, instances: number, retained: number}} Share
 * @typedef {{class: string, address: string, text?: string, field?: string, retained: number,
 *   objects: number, children: Entry[], rest?: Share[], folded?: number}} Entry
 * @typedef {{instances: number, objects: number, shallow: number, retained: number}} Amounts
 * @typedef {Amounts & {name: string, path: string, grown: number, before?: Amounts}} Growth
 * @typedef {{text?: string, cut?: boolean, class?: string, state?: string, owner?: string,
 *   count: number, bytes: number, estimated?: boolean}} Waste
 * @typedef {object} Heap
 * @property {string} source
 * @property {string} [assumption]
 * @property {number} objects
 * @property {number} bytes
 * @property {boolean} complete
 * @property {Record<string, {bytes: number}>} reachability
 * @property {Finding[]} findings
 * @property {Entry[]} dominators
 * @property {Share[]} [rest]
 * @property {(Amounts & {name: string})[]} classes
 * @property {(Share & {address?: string, classes: number})[]} loaders
 * @property {(Amounts & {path: string, class: string})[]} paths
 * @property {Record<"duplicate_strings" | "empty_collections" | "sparse_collections", Waste> &
 *   Record<"strings" | "string_owners" | "collections" | "collection_owners", Waste[]>} waste
 * @property {{baseline: {objects: number, bytes: number}, caveats: string[], paths: Growth[],
 *   classes: Growth[]}} [growth]
 */

/**
 * An object, or several small ones, in the tree and the treemap.
 * @typedef {object} Part
 * @property {string} label
 * @property {string} address empty for several
 * @property {number} retained
 * @property {number} objects 0 for several
 * @property {Part | null} parent
 * @property {Part[]} children the largest first
 * @property {boolean} isOpen
 * @property {boolean} isMatch
 */

const LONGEST_TEXT = 80;

/** @type {Heap} */
const heap = JSON.parse(element("data", HTMLScriptElement).text);
const search = element("search", HTMLInputElement);
/** @type {Part[]} */
const allParts = [];

/** @param {Entry} entry */
function labelOf({class: name, text, field}) {
  const shown = text && text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}\u2026` : text;
  const what = text === undefined ? name : name === "java.lang.Class" ? `class ${text}` : `${name} "${shown}"`;
  return field ? `${field}: ${what}` : what;
}

/**
 * @param {string} label
 * @param {Partial<Entry> & {retained: number}} entry
 * @param {Part | null} parent
 * @returns {Part}
 */
function makePart(label, entry, parent) {
  const {address = "", retained, objects = 0, children = [], rest = []} = entry;
  /** @type {Part} */
  const part = {label, address, retained, objects, parent, children: [], isOpen: retained >= heap.bytes / 5, isMatch: false};
  allParts.push(part);
  part.children = [
    ...children.map((child) => makePart(labelOf(child), child, part)),
    ...rest.map((share, i) => makePart(
      `${entry.folded && !i ? "a chain of " : ""}${spellCount(share.instances)} ${share.class ?? "others"}`,
      {retained: share.retained}, part)),
  ].sort((a, b) => b.retained - a.retained);
  return part;
}

function addSummary() {
  const header = element("header", HTMLElement);
  const {strong, soft, garbage} = heap.reachability;
  show("heading", document.title = visible(`The heap of ${heap.source}`));
  add(header, "p", `It has ${spellCount(heap.objects)} reachable objects in ${spellSize(heap.bytes)}. ` +
    `Of those, ${spellSize(soft.bytes)} are only softly reachable, and ${spellSize(heap.bytes - strong.bytes - soft.bytes)} ` +
    `more weakly. Garbage takes another ${spellSize(garbage.bytes)}. ${heap.assumption ?? ""}`);
  if (!heap.complete) {
    add(header, "p", "A part of the heap could not be read, or a collection was under way, so these sizes may be wrong.", "warning");
  }
}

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

function addDominators() {
  const root = makePart("The whole heap", {retained: heap.bytes, objects: heap.objects, children: heap.dominators, rest: heap.rest}, null);
  const mapSection = addSection("treemap", "Treemap");
  const treeSection = addSection("tree", "Tree");
  const drawMap = addTreemap(mapSection, root, (part) => drawTree(part));
  const drawTree = addTree(treeSection, root, (part) => {
    drawMap(part.children.length ? part : part.parent ?? root);
    mapSection.scrollIntoView({block: "nearest"});
  });
  /** @type {Part[]} */
  let found = [];
  let next = 0;
  search.addEventListener("input", () => {
    const query = search.value.trim().toLowerCase();
    for (const part of allParts) {
      part.isMatch = query !== "" && part !== root && `${part.label} ${part.address}`.toLowerCase().includes(query);
      part.isOpen = !query && part.retained >= heap.bytes / 5;
    }
    found = allParts.filter((part) => part.isMatch);
    next = 0;
    for (const part of found) {
      for (let at = part.parent; at; at = at.parent) {
        at.isOpen = true;
      }
    }
    show("matched", query && `${spellCount(found.length)} in the tree${found.length ? "; Enter goes to the next" : ""}`);
    drawTree();
    drawMap();
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && found.length) {
      drawTree(found[next++ % found.length]);
      treeSection.querySelector("[tabindex='0']")?.scrollIntoView({block: "center"});
    }
  });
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

addSummary();
addFindings(heap.findings);
addGrowth();
addDominators();
addTables();
addWaste();
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});
