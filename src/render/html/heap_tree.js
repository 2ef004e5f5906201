"use strict";
/* global actOnKey, add, spellShare, spellSize */
/* exported addTree */

/**
 * The dominator tree, with the keys of ARIA's tree pattern.
 * @param {HTMLElement} section
 * @param {Part} root
 * @param {(part: Part) => void} onChoice
 * @returns {(part?: Part) => void} draws it again, opened as far as that part
 */
function addTree(section, root, onChoice) {
  add(section, "p", "It has each object that retains a thousandth of the heap. The arrow keys move, open and close. Enter or a double click shows an object in the treemap.", "faint");
  const tree = add(section, "div");
  tree.setAttribute("role", "tree");
  tree.setAttribute("aria-label", "Dominator tree");
  /** @type {Map<Part, HTMLElement>} */
  const rows = new Map();
  let current = root.children[0];

  /** @param {Part | null | undefined} part */
  function moveTo(part) {
    if (part && rows.has(part)) {
      rows.get(current)?.setAttribute("tabindex", "-1");
      rows.get(part)?.setAttribute("tabindex", "0");
      rows.get(current = part)?.focus();
    }
  }

  /** @param {Part} part */
  function toggle(part) {
    part.isOpen = !part.isOpen;
    draw(part);
    moveTo(part);
  }

  /**
   * @param {Part} part
   * @param {number} level
   */
  function addRow(part, level) {
    const row = add(tree, "div", "", part.isMatch ? "match" : "");
    const share = spellShare(part.retained, root.retained);
    rows.set(part, row);
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", String(level));
    row.tabIndex = -1;
    add(row, "span", spellSize(part.retained), "number");
    add(row, "span", share, "number share").style.setProperty("--share", share);
    add(row, "span", part.label, "name").style.marginLeft = `${1.1 * level - 0.6}em`;
    add(row, "span", ` ${part.address}`, "faint");
    row.addEventListener("click", (event) => {
      toggle(part);
      if (event.detail === 2) {
        onChoice(part);
      }
    });
    if (part.children.length) {
      row.setAttribute("aria-expanded", String(part.isOpen));
    }
    if (part.isOpen) {
      part.children.forEach((child) => addRow(child, level + 1));
    }
  }

  /** @param {Part} [part] */
  function draw(part) {
    for (let at = part?.parent; at; at = at.parent) {
      at.isOpen = true;
    }
    const scrolled = tree.scrollTop;
    tree.textContent = "";
    rows.clear();
    root.children.forEach((child) => addRow(child, 1));
    current = [part, current].find((each) => each && rows.has(each)) ?? root.children[0];
    rows.get(current)?.setAttribute("tabindex", "0");
    tree.scrollTop = scrolled;
  }

  tree.addEventListener("keydown", (event) => {
    const parts = [...rows.keys()];
    const index = parts.indexOf(current);
    actOnKey(event, {
      "ArrowDown": () => moveTo(parts[index + 1]),
      "ArrowUp": () => moveTo(parts[index - 1]),
      "ArrowRight": () => current.isOpen ? moveTo(current.children[0]) : toggle(current),
      "ArrowLeft": () => current.isOpen && current.children.length ? toggle(current) : moveTo(current.parent),
      "Home": () => moveTo(parts[0]),
      "End": () => moveTo(parts[parts.length - 1]),
      " ": () => toggle(current),
      "Enter": () => onChoice(current),
    });
  });
  draw();
  return draw;
}
