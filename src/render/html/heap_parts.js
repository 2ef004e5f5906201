"use strict";
/* global add, addTree, addTreemap, spellCount, spellSize */
/* exported addDominators, addHeapTotals */

/**
 * These are as docs/json.md gives them.
 * @typedef {{class?: string, instances: number, retained: number}} Share
 * @typedef {{class: string, address: string, text?: string, field?: string, retained: number,
 *   objects: number, children: Entry[], rest?: Share[], folded?: number}} Entry
 * @typedef {object} Dominators
 * @property {string} [assumption]
 * @property {number} objects
 * @property {number} bytes
 * @property {boolean} complete
 * @property {Record<string, {bytes: number}>} reachability
 * @property {Entry[]} dominators
 * @property {Share[]} [rest]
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
 * @param {Part[]} all which gets it and its descendants
 * @returns {Part}
 */
function makePart(label, entry, parent, all) {
  const {address = "", retained, objects = 0, children = [], rest = []} = entry;
  /** @type {Part} */
  const part = {label, address, retained, objects, parent, children: [], isOpen: false, isMatch: false};
  all.push(part);
  part.children = [
    ...children.map((child) => makePart(labelOf(child), child, part, all)),
    ...rest.map((share, i) => makePart(
      `${entry.folded && !i ? "a chain of " : ""}${spellCount(share.instances)} ${share.class ?? "others"}`,
      {retained: share.retained}, part, all)),
  ].sort((a, b) => b.retained - a.retained);
  return part;
}

/**
 * @param {HTMLElement} parent
 * @param {Dominators} heap
 */
function addHeapTotals(parent, heap) {
  const {strong, soft, garbage} = heap.reachability;
  add(parent, "p", `It has ${spellCount(heap.objects)} reachable objects in ${spellSize(heap.bytes)}. ` +
    `Of those, ${spellSize(soft.bytes)} are only softly reachable, and ${spellSize(heap.bytes - strong.bytes - soft.bytes)} ` +
    `more weakly. Garbage takes another ${spellSize(garbage.bytes)}. ${heap.assumption ?? ""}`);
  if (!heap.complete) {
    add(parent, "p", "A part of the heap could not be read, or a collection was under way, so these sizes may be wrong.", "warning");
  }
}

/**
 * The treemap and the tree, which follow each other and the search.
 * @param {Dominators} heap
 * @param {HTMLElement} mapSection
 * @param {HTMLElement} treeSection
 * @param {HTMLInputElement} search
 * @param {HTMLElement} status
 */
function addDominators(heap, mapSection, treeSection, search, status) {
  /** @type {Part[]} */
  const allParts = [];
  const root = makePart("The whole heap", {retained: heap.bytes, objects: heap.objects, children: heap.dominators, rest: heap.rest}, null, allParts);
  allParts.forEach((part) => part.isOpen = part.retained >= heap.bytes / 5);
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
    status.textContent = query && `${spellCount(found.length)} in the tree${found.length ? "; Enter goes to the next" : ""}`;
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
