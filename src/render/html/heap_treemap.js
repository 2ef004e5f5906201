"use strict";
/* global add, spellCount, spellShare, spellSize, visible, withoutPackages */
/* exported addTreemap */

/** @typedef {{x: number, y: number, width: number, height: number}} Area */

const TILE_HEADING = 18;
const TILE_MARGIN = 3;
const SMALLEST_TILE = 3;
const TILE_LEVELS = 4;

/**
 * Bruls, Huizing and van Wijk's squarified layout. What the parts leave of `whole` stays empty.
 * @param {Part[]} parts the largest first
 * @param {number} whole
 * @param {Area} area
 * @returns {Area[]}
 */
function squarify(parts, whole, {x, y, width, height}) {
  const sizes = parts.map((part) => part.retained * width * height / whole);
  const areas = [];
  for (let first = 0, end = 0; first < sizes.length; first = end) {
    const side = Math.min(width, height);
    let sum = 0;
    for (let worst = Infinity; end < sizes.length; end++) {
      const square = ((sum + sizes[end]) / side) ** 2;
      const ratio = Math.max(sizes[first] / square, square / sizes[end]);
      if (ratio > worst) {
        break;
      }
      worst = ratio;
      sum += sizes[end];
    }
    const depth = sum / side;
    const isColumn = width >= height;
    let along = 0;
    for (const length of sizes.slice(first, end).map((size) => size / depth)) {
      areas.push(isColumn ? {x, y: y + along, width: depth, height: length} : {x: x + along, y, width: length, height: depth});
      along += length;
    }
    [x, y, width, height] = isColumn ? [x + depth, y, width - depth, height] : [x, y + depth, width, height - depth];
  }
  return areas;
}

/**
 * @param {HTMLElement} section
 * @param {Part} root
 * @param {(part: Part) => void} onZoom
 * @returns {(part?: Part) => void} draws it again, zoomed to that part
 */
function addTreemap(section, root, onZoom) {
  add(section, "p", "Each object lies within what keeps it alive. Click or press Enter to zoom in, and Backspace to zoom out.", "faint");
  const trail = add(section, "div", "", "trail");
  const map = add(section, "div", "", "map");
  const pointed = add(section, "p", "", "pointed");
  let zoomed = root;

  /** @param {Part} part */
  function describe(part) {
    const objects = part.objects ? ` in ${spellCount(part.objects)} objects` : "";
    return visible(`${part.label} ${part.address} retains ${spellSize(part.retained)} (${spellShare(part.retained, root.retained)})${objects}`);
  }

  /** @param {Part} part */
  function choose(part) {
    draw(part.children.length ? part : part.parent ?? root);
    onZoom(part);
    (map.querySelector("button") ?? trail.querySelector("button"))?.focus({preventScroll: true});
  }

  /**
   * A holder of just one thing shares that one's tile, so that the levels go to what divides.
   * @param {Part} part
   * @param {Area} area
   * @param {number} depth
   * @param {number} hue
   */
  function addTile(part, area, depth, hue) {
    const chain = [part];
    while (part.children[0]?.children.length && part.children[0].retained >= 0.98 * chain[0].retained) {
      chain.push(part = part.children[0]);
    }
    const kind = chain.some((each) => each.isMatch) ? "match" : part.address ? "" : "group";
    const tile = add(map, "button", "", `tile ${kind}`);
    tile.style.cssText = `left: ${area.x}px; top: ${area.y}px; width: ${area.width}px; height: ${area.height}px; --hue: ${hue}; --depth: ${depth}`;
    tile.tabIndex = depth ? -1 : 0;
    tile.setAttribute("aria-label", describe(chain[0]));
    if (area.width >= 44 && area.height >= TILE_HEADING) {
      add(tile, "span", `${chain.map((each) => withoutPackages(each.label)).join(" \u203a ")} \u00b7 ${spellSize(chain[0].retained)}`);
    }
    tile.addEventListener("click", () => choose(part));
    for (const event of ["mouseenter", "focus"]) {
      tile.addEventListener(event, () => pointed.textContent = describe(chain[0]));
    }
    if (depth + 1 < TILE_LEVELS && area.width >= 44 && area.height >= 2.5 * TILE_HEADING) {
      addTiles(part, {x: area.x + TILE_MARGIN, y: area.y + TILE_HEADING, width: area.width - 2 * TILE_MARGIN,
        height: area.height - TILE_HEADING - TILE_MARGIN}, depth + 1, hue);
    }
  }

  /**
   * @param {Part} parent
   * @param {Area} area
   * @param {number} depth
   * @param {number} hue
   */
  function addTiles(parent, area, depth, hue) {
    squarify(parent.children, parent.retained, area).forEach((each, i) => {
      if (each.width >= SMALLEST_TILE && each.height >= SMALLEST_TILE) {
        addTile(parent.children[i], each, depth, depth ? hue : (hue + 137 * i) % 360);
      }
    });
  }

  function draw(part = zoomed) {
    zoomed = part;
    trail.textContent = map.textContent = "";
    for (let /** @type {Part | null} */ at = part; at; at = at.parent) {
      const step = at;
      const button = add(trail, "button", withoutPackages(step.label));
      button.addEventListener("click", () => choose(step));
      trail.prepend(button);
    }
    addTiles(part, {x: 0, y: 0, width: map.clientWidth, height: map.clientHeight}, 0, 210);
    pointed.textContent = describe(part);
  }

  section.addEventListener("keydown", (event) => {
    if (event.key === "Backspace" || event.key === "Escape") {
      choose(zoomed.parent ?? root);
    }
  });
  new ResizeObserver(() => draw()).observe(map);
  draw();
  return draw;
}
