"use strict";
/* global add, addShape, spellCount, spellNumberOf, spellSize, visible */
/* exported addGauges, addMemoryParts, addTimeline */

/**
 * @typedef {{time_us: number, heap_used?: number, resident?: number, collections?: number}} Reading
 * @typedef {{resident: number, rows: {name: string, resident: number}[]}} MemoryPart
 * @typedef {{resident: number, counts: string, parts: MemoryPart[], titles: string[],
 *   cgroup?: {memory_used: number, memory_limit?: number}}} Memory
 * @typedef {{title: string, used?: number, limit?: number, spell: (amount: number) => string}} Gauge
 */

const PART_ROWS = 8;
const NEARLY_FULL = 0.9;
const PLOT = {left: 62, top: 8, width: 480, height: 120, bottom: 24};

/**
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {string} note
 */
function addFigure(parent, title, note) {
  const figure = add(parent, "figure");
  const caption = add(figure, "figcaption");
  add(caption, "b", title);
  add(caption, "span", ` ${note}`, "faint");
  return figure;
}

/**
 * @param {HTMLElement} bar
 * @param {string} title
 * @param {number} share
 * @param {string} figures
 */
function fillBar(bar, title, share, figures) {
  bar.classList.add("bar");
  add(bar, "span", title).title = visible(title);
  add(bar, "span", "", "fill").style.setProperty("--share", `${100 * share}%`);
  add(bar, "span", figures, "number");
}

/**
 * @param {HTMLElement} parent
 * @param {Memory} memory
 */
function addMemoryParts(parent, {resident, counts, parts, titles}) {
  const figure = addFigure(parent, counts === "resident_pages" ? "Resident memory" : "Memory in the file", `${spellSize(resident)} in all`);
  const titled = parts.map((part, i) => ({...part, title: titles[i]})).filter((part) => part.resident);
  for (const part of titled.sort((a, b) => b.resident - a.resident)) {
    const box = add(figure, part.rows.length ? "details" : "div");
    fillBar(part.rows.length ? add(box, "summary") : box, part.title, part.resident / resident, spellSize(part.resident));
    part.rows.slice(0, PART_ROWS).forEach((row) => fillBar(add(box, "div"), row.name, 0, spellSize(row.resident)));
    if (part.rows.length > PART_ROWS) {
      fillBar(add(box, "div"), `${spellCount(part.rows.length - PART_ROWS)} more`, 0,
        spellSize(part.rows.slice(PART_ROWS).reduce((sum, row) => sum + row.resident, 0)));
    }
  }
}

/**
 * @param {HTMLElement} parent
 * @param {Gauge[]} gauges of which those with both figures are shown
 */
function addGauges(parent, gauges) {
  const known = gauges.filter(({used, limit}) => used !== undefined && limit);
  if (known.length) {
    const figure = addFigure(parent, "Limits", "and how much of each is in use");
    figure.className = "gauges";
    for (const {title, used = 0, limit = 1, spell} of known) {
      fillBar(add(figure, "div", "", used >= NEARLY_FULL * limit ? "suspect" : ""), title, used / limit, `${spell(used)} of ${spell(limit)}`);
    }
  }
}

/**
 * From zero, so that a small change looks small.
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {Reading[]} readings
 * @param {"heap_used" | "resident"} key
 */
function addTimeline(parent, title, readings, key) {
  const known = readings.filter((reading) => reading[key] !== undefined);
  if (known.length < 2) {
    return;
  }
  const values = known.map((reading) => reading[key] ?? 0);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const step = 2 ** Math.ceil(Math.log2(Math.max(most, 4) / 4));
  const ceiling = step * (Math.floor(most / step) + 1);
  const end = known[known.length - 1].time_us;
  const floor = PLOT.top + PLOT.height;
  const xOf = (/** @type {number} */ time) => PLOT.left + PLOT.width * time / end;
  const yOf = (/** @type {number} */ bytes) => floor - PLOT.height * bytes / ceiling;
  const collections = key === "heap_used" ? known.map((reading, i) => (reading.collections ?? 0) - (known[i - 1]?.collections ?? Infinity)) : [];
  const total = collections.reduce((sum, count) => sum + Math.max(count, 0), 0);
  const range = spellSize(least) === spellSize(most) ? `steady at ${spellSize(most)}` : `between ${spellSize(least)} and ${spellSize(most)}`;
  const note = range + (total ? `; the marks show ${spellNumberOf(total, "collection")}` : "");
  const svg = addShape(addFigure(parent, title, note), "svg", {
    "class": "timeline", "role": "img", "aria-label": `${title}, ${note}`,
    "viewBox": `0 0 ${PLOT.left + PLOT.width + 16} ${floor + PLOT.bottom}`,
  });
  const curve = known.map((reading, i) => `${xOf(reading.time_us)} ${yOf(values[i])}`).join("L");
  addShape(svg, "path", {class: "area", d: `M${curve}V${floor}H${xOf(known[0].time_us)}z`});
  for (let bytes = 0; bytes <= ceiling; bytes += step) {
    addShape(svg, "path", {class: "grid", d: `M${PLOT.left} ${yOf(bytes)}h${PLOT.width}`});
    addShape(svg, "text", {"x": PLOT.left - 6, "y": yOf(bytes) + 4, "text-anchor": "end"}, bytes ? spellSize(bytes) : "0");
  }
  for (let time = 0; time <= end; time += 5e5 * Math.ceil(end / 3e6)) {
    addShape(svg, "text", {"x": xOf(time), "y": floor + 16, "text-anchor": "middle"}, `${time / 1e6} s`);
  }
  known.filter((_, i) => collections[i] > 0)
    .forEach((reading) => addShape(svg, "path", {class: "collection", d: `M${xOf(reading.time_us)} ${floor}v-8`}));
  addShape(svg, "path", {class: "curve", d: `M${curve}`});
}
