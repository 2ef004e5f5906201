"use strict";
/* global element, show */

/**
 * @typedef {object} Profile
 * @property {boolean} byThread
 * @property {string[]} summary
 * @property {string[]} threads
 * @property {[string, string][]} frames the name and kind of each
 * @property {number[]} nodes for each stack, how far back its caller's is, then its innermost frame
 * @property {number[]} counts in threes: a node, a thread and their samples
 */

/**
 * @typedef {object} Stack
 * @property {number[]} frames in the order drawn; a negative one is the complement of a thread
 * @property {number} samples
 */

/**
 * @typedef {object} Box
 * @property {string} name
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} start the samples to its left
 * @property {number} samples
 * @property {Map<string, number>} kinds its samples by kind of frame
 * @property {Stack[]} stacks those that pass through it
 * @property {Box[] | null} children worked out when first drawn, since most are too narrow ever to be
 */

const ROW_HEIGHT = 17;
const NARROWEST_BOX = 0.4;
const NARROWEST_LABEL = 24;
const MATCH_COLOR = "#f070e8";
/** @type {Record<string, string>} */
const COLORS = {
  interpreted: "#f6d55c",
  compiled: "#7fd37a",
  inlined: "#86d9d4",
  stub: "#c9adf0",
  native: "#f29086",
  VM: "#f7b267",
  unknown: "#b5b5b5",
  thread: "#c6d8ee",
};

/** @type {Profile} */
const profile = JSON.parse(element("data", HTMLScriptElement).text);
const view = element("view", HTMLElement);
const extent = element("extent", HTMLElement);
const canvas = element("graph", HTMLCanvasElement);
const inverted = element("inverted", HTMLInputElement);
const byThread = element("by-thread", HTMLInputElement);
const search = element("search", HTMLInputElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {Box} */
let root;
/** @type {Box} */
let zoomed;
/** @type {Box[][]} the boxes that are wide enough to draw, by depth */
let rows = [];
/** @type {(name: string) => boolean} */
let matches = () => false;

/**
 * @param {number} frame
 * @returns {[string, string]}
 */
function nameAndKind(frame) {
  return frame < 0 ? [profile.threads[~frame], "thread"] : profile.frames[frame];
}

/** @returns {Stack[]} */
function listStacks() {
  const stacks = [];
  for (let i = 0; i < profile.counts.length; i += 3) {
    const frames = [];
    for (let node = profile.counts[i]; node; node -= profile.nodes[2 * node]) {
      frames.push(profile.nodes[2 * node + 1]);
    }
    if (!inverted.checked) {
      frames.reverse();
    }
    if (byThread.checked) {
      frames.unshift(~profile.counts[i + 1]);
    }
    stacks.push({frames, samples: profile.counts[i + 2]});
  }
  return stacks;
}

/**
 * @param {string} name
 * @param {Box | null} parent
 * @returns {Box}
 */
function newBox(name, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return {name, parent, depth, start: 0, samples: 0, kinds: new Map(), stacks: [], children: null};
}

/**
 * @param {Box} box
 * @param {Stack} stack
 * @param {string} kind
 */
function addStack(box, stack, kind) {
  box.stacks.push(stack);
  box.samples += stack.samples;
  box.kinds.set(kind, (box.kinds.get(kind) ?? 0) + stack.samples);
}

/**
 * A method is one box, however it was run.
 * @param {Box} box
 * @returns {Box[]}
 */
function childrenOf(box) {
  if (box.children) {
    return box.children;
  }
  /** @type {Map<string, Box>} */
  const named = new Map();
  for (const stack of box.stacks.filter((each) => each.frames.length > box.depth)) {
    const [name, kind] = nameAndKind(stack.frames[box.depth]);
    const child = named.get(name) ?? newBox(name, box);
    named.set(name, child);
    addStack(child, stack, kind);
  }
  box.children = [...named.values()].sort((a, b) => b.samples - a.samples || (a.name < b.name ? -1 : 1));
  let start = box.start;
  for (const child of box.children) {
    child.start = start;
    start += child.samples;
  }
  return box.children;
}

/**
 * @param {Box} box
 * @returns {[string, number][]} the commonest first
 */
function kindsOf(box) {
  return [...box.kinds].sort((a, b) => b[1] - a[1]);
}

/**
 * @param {Box} box
 * @returns {[number, number]} its left edge and its width
 */
function spanOf(box) {
  const scale = extent.clientWidth / zoomed.samples;
  return box.depth <= zoomed.depth ?
    [0, extent.clientWidth] :
    [(box.start - zoomed.start) * scale, box.samples * scale];
}

/**
 * Flames grow upwards, and the inverted view hangs down.
 * @param {number} depth
 * @returns {number} on the canvas
 */
function topOf(depth) {
  const top = inverted.checked ? depth * ROW_HEIGHT : extent.clientHeight - (depth + 1) * ROW_HEIGHT;
  return top - view.scrollTop;
}

/**
 * The end of a Java name says more than its package.
 * @param {string} name
 * @param {number} width
 * @returns {string}
 */
function labelFor(name, width) {
  const fits = pen.measureText(name).width <= width;
  return fits ? name : name.replace(/^([a-z][a-z0-9_]*\.)+(?=[A-Z])/, "");
}

/** @param {Box} box */
function drawBox(box) {
  const [left, width] = spanOf(box);
  const top = topOf(box.depth);
  pen.globalAlpha = box.depth < zoomed.depth ? 0.5 : 1;
  pen.fillStyle = box.parent && matches(box.name) ? MATCH_COLOR : COLORS[kindsOf(box)[0][0]];
  pen.fillRect(left, top, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
  if (width >= NARROWEST_LABEL) {
    pen.save();
    pen.beginPath();
    pen.rect(left, top, width - 3, ROW_HEIGHT);
    pen.clip();
    pen.fillStyle = "#111";
    pen.fillText(labelFor(box.name, width - 6), left + 3, top + 12);
    pen.restore();
  }
}

/** The canvas is only as tall as the window, as browsers limit its size. */
function draw() {
  canvas.style.width = `${extent.clientWidth}px`;
  canvas.style.height = `${view.clientHeight}px`;
  canvas.width = extent.clientWidth * devicePixelRatio;
  canvas.height = view.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  rows.filter((_, depth) => topOf(depth) > -ROW_HEIGHT && topOf(depth) < view.clientHeight)
    .forEach((row) => row.forEach(drawBox));
}

/** @param {Box} box */
function zoomTo(box) {
  const scrolledFromRoot = extent.clientHeight - view.clientHeight - view.scrollTop;
  zoomed = box;
  rows = [];
  for (let caller = box.parent; caller; caller = caller.parent) {
    rows[caller.depth] = [caller];
  }
  const fewestSamples = NARROWEST_BOX * box.samples / extent.clientWidth;
  for (let row = box.samples ? [box] : []; row.length;) {
    rows.push(row);
    row = row.flatMap(childrenOf).filter((child) => child.samples >= fewestSamples);
  }
  extent.style.height = `${Math.max(rows.length * ROW_HEIGHT, view.clientHeight)}px`;
  if (!inverted.checked) {
    view.scrollTop = extent.clientHeight - view.clientHeight - Math.max(scrolledFromRoot, 0);
  }
  draw();
}

/**
 * @param {number} samples
 * @param {number} whole
 * @returns {string}
 */
function percent(samples, whole) {
  return `${(100 * samples / (whole || 1)).toFixed(2)}%`;
}

/** @param {Box | undefined} box */
function describe(box) {
  show("name", box?.name ?? "");
  if (!box) {
    show("detail", root.samples ? "Point at a frame for its share, and click to zoom in." : "There are no samples.");
    return;
  }
  const kinds = box.parent ? kindsOf(box) : [];
  const parts = kinds.map(([kind, samples]) => kinds.length > 1 ? `${kind} ${percent(samples, box.samples)}` : kind);
  const count = `${box.samples} ${box.samples === 1 ? "sample" : "samples"}`;
  show("detail", [`${count}, ${percent(box.samples, root.samples)} of all`, ...parts].join(" \u00b7 "));
}

/**
 * @param {MouseEvent} event
 * @returns {Box | undefined}
 */
function boxAt(event) {
  const row = rows.find((_, depth) => event.offsetY >= topOf(depth) && event.offsetY < topOf(depth) + ROW_HEIGHT);
  return row?.find((box) => {
    const [left, width] = spanOf(box);
    return event.offsetX >= left && event.offsetX < left + width;
  });
}

/**
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError} for a bad pattern
 */
function parseQuery(query) {
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1));
    return (name) => pattern.test(name);
  }
  return (name) => query !== "" && name.toLowerCase().includes(query.toLowerCase());
}

function applySearch() {
  const query = search.value.trim();
  try {
    matches = parseQuery(query);
    const frames = profile.frames.map(([name]) => matches(name));
    const threads = profile.threads.map(matches);
    const found = root.stacks.filter((stack) => stack.frames.some((each) => each < 0 ? threads[~each] : frames[each]));
    const samples = found.reduce((sum, stack) => sum + stack.samples, 0);
    show("matched", query && `${percent(samples, root.samples)} of samples match`);
  } catch {
    matches = () => false;
    show("matched", "That is not a valid pattern");
  }
  draw();
}

function rebuild() {
  root = newBox("all", null);
  listStacks().forEach((stack) => addStack(root, stack, "thread"));
  zoomTo(root);
  view.scrollTop = inverted.checked ? 0 : extent.clientHeight;
  applySearch();
  describe(undefined);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Escape") {
    search.value = "";
    search.blur();
    zoomTo(root);
    applySearch();
  } else if (event.target !== search && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const control = new Map([["i", inverted], ["t", byThread], ["/", search]]).get(event.key);
    if (control) {
      event.preventDefault();
      control.focus();
      control.click();
    }
  }
}

function start() {
  document.title = profile.summary[0];
  show("heading", profile.summary[0]);
  show("accounts", profile.summary.slice(1).join(". "));
  for (const [kind, color] of Object.entries(COLORS)) {
    const key = element("legend", HTMLElement).appendChild(document.createElement("span"));
    key.textContent = kind;
    key.style.background = color;
  }
  byThread.checked = profile.byThread;
  inverted.addEventListener("change", rebuild);
  byThread.addEventListener("change", rebuild);
  search.addEventListener("input", applySearch);
  element("reset", HTMLElement).addEventListener("click", () => zoomTo(root));
  canvas.addEventListener("mousemove", (event) => describe(boxAt(event)));
  canvas.addEventListener("click", (event) => zoomTo(boxAt(event) ?? zoomed));
  view.addEventListener("scroll", draw);
  document.addEventListener("keydown", onKey);
  rebuild();
  new ResizeObserver(() => zoomTo(zoomed)).observe(view);
}

start();
