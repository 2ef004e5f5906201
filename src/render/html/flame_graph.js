"use strict";
/* global actOnKey, add, addStack, childrenOf, element, kindsOf, listStacks, newBox, parseQuery, show, withoutPackages */
/* exported addFlameGraph */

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

/**
 * @param {number} samples
 * @param {number} whole
 * @returns {string}
 */
function spellSamples(samples, whole) {
  return `${(100 * samples / (whole || 1)).toFixed(2)}%`;
}

/**
 * A page has one at most.
 * @param {HTMLElement} parent within which its keys work
 * @param {Profile} profile
 * @returns {number} the height that shows all of it
 */
function addFlameGraph(parent, profile) {
  parent.append(element("flame-graph", HTMLTemplateElement).content);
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
  /** @type {Box} where the arrow keys are */
  let chosen;
  /** @type {Box[][]} the boxes that are wide enough to draw, by depth */
  let rows = [];
  /** @type {(name: string) => boolean} */
  let matches = () => false;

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
      pen.fillText(pen.measureText(box.name).width <= width - 6 ? box.name : withoutPackages(box.name), left + 3, top + 12);
      pen.restore();
    }
    if (box === chosen && canvas.matches(":focus-visible")) {
      pen.strokeStyle = "#111";
      pen.lineWidth = 2;
      pen.strokeRect(left + 1, top + 1, width - 3, ROW_HEIGHT - 3);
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
    zoomed = chosen = box;
    rows = [];
    for (let caller = box.parent; caller; caller = caller.parent) {
      rows[caller.depth] = [caller];
    }
    const fewestSamples = NARROWEST_BOX * box.samples / extent.clientWidth;
    for (let row = box.samples ? [box] : []; row.length;) {
      rows.push(row);
      row = row.flatMap((each) => childrenOf(profile, each)).filter((child) => child.samples >= fewestSamples);
    }
    extent.style.height = `${Math.max(rows.length * ROW_HEIGHT, view.clientHeight)}px`;
    if (!inverted.checked) {
      view.scrollTop = extent.clientHeight - view.clientHeight - Math.max(scrolledFromRoot, 0);
    }
    draw();
  }

  /** @param {Box | undefined} box */
  function describe(box) {
    show("name", box?.name ?? "");
    if (!box) {
      show("detail", root.samples ? "Point at a frame for its share, and click to zoom in. The arrow keys and Enter do the same." : "There are no samples.");
      return;
    }
    const kinds = box.parent ? kindsOf(box) : [];
    const parts = kinds.map(([kind, samples]) => kinds.length > 1 ? `${kind} ${spellSamples(samples, box.samples)}` : kind);
    const count = `${box.samples} ${box.samples === 1 ? "sample" : "samples"}`;
    show("detail", [`${count}, ${spellSamples(box.samples, root.samples)} of all`, ...parts].join(" \u00b7 "));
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

  function applySearch() {
    const query = search.value.trim();
    try {
      matches = parseQuery(query);
      const frames = profile.frames.map(([name]) => matches(name));
      const threads = profile.threads.map(matches);
      const found = root.stacks.filter((stack) => stack.frames.some((each) => each < 0 ? threads[~each] : frames[each]));
      const samples = found.reduce((sum, stack) => sum + stack.samples, 0);
      show("matched", query && `${spellSamples(samples, root.samples)} of samples match`);
    } catch {
      matches = () => false;
      show("matched", "That is not a valid pattern");
    }
    draw();
  }

  function rebuild() {
    root = newBox("all", null);
    listStacks(profile, inverted.checked, byThread.checked).forEach((stack) => addStack(root, stack, "thread"));
    zoomTo(root);
    view.scrollTop = inverted.checked ? 0 : extent.clientHeight;
    applySearch();
    describe(undefined);
  }

  /** @param {Box | null | undefined} box */
  function choose(box) {
    if (box && rows[box.depth]?.includes(box)) {
      const top = topOf(box.depth);
      view.scrollTop += Math.min(top, 0) + Math.max(top + ROW_HEIGHT - view.clientHeight, 0);
      describe(chosen = box);
      draw();
    }
  }

  /** @param {KeyboardEvent} event */
  function onGraphKey(event) {
    const row = rows[chosen.depth] ?? [];
    const [inwards, outwards] = inverted.checked ? ["ArrowDown", "ArrowUp"] : ["ArrowUp", "ArrowDown"];
    actOnKey(event, {
      [inwards]: () => choose(rows[chosen.depth + 1]?.find((box) => box.parent === chosen)),
      [outwards]: () => choose(chosen.parent),
      ArrowLeft: () => choose(row[row.indexOf(chosen) - 1]),
      ArrowRight: () => choose(row[row.indexOf(chosen) + 1]),
      Enter: () => zoomTo(chosen),
    });
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    /** @param {HTMLElement} control */
    const use = (control) => () => {
      control.focus();
      control.click();
    };
    if (event.key === "Escape") {
      search.value = "";
      canvas.focus();
      zoomTo(root);
      applySearch();
    } else if (event.target !== search) {
      actOnKey(event, {"i": use(inverted), "t": use(byThread), "/": use(search)});
    }
  }

  for (const [kind, color] of Object.entries(COLORS)) {
    add(element("legend", HTMLElement), "span", kind).style.background = color;
  }
  byThread.checked = profile.byThread;
  inverted.addEventListener("change", rebuild);
  byThread.addEventListener("change", rebuild);
  search.addEventListener("input", applySearch);
  element("reset", HTMLElement).addEventListener("click", () => zoomTo(root));
  canvas.addEventListener("mousemove", (event) => describe(boxAt(event)));
  canvas.addEventListener("click", (event) => zoomTo(boxAt(event) ?? zoomed));
  canvas.addEventListener("keydown", onGraphKey);
  canvas.addEventListener("focus", draw);
  canvas.addEventListener("blur", draw);
  view.addEventListener("scroll", draw);
  parent.addEventListener("keydown", onKey);
  rebuild();
  new ResizeObserver(() => zoomTo(zoomed)).observe(view);
  return rows.length * ROW_HEIGHT;
}
