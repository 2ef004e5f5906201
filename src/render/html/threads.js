"use strict";
/* global add, addGrowingList, element, focusOnSlash, parseQuery, show, spellCount, spellNumberOf, visible, withoutPackages */
/* exported addThreads, linkDump, spellNames, spellPlace */

/**
 * Threads and resources refer to each other by index. `linkDump` adds `group` and `finding`.
 * @typedef {{name: string, heading: string, state?: string, awaits?: number, group?: Group, finding?: number}} Thread
 * @typedef {{members: number[], stack: number, place?: string, caller?: string, idle?: boolean}} Group
 * @typedef {{name: string, doing?: boolean, state?: string, relation?: string, lock?: boolean,
 *   unknown?: boolean, guessed?: boolean, unlisted?: number, holders: number[]}} Resource
 * @typedef {object} Dump
 * @property {Thread[]} threads
 * @property {Group[]} groups whose `stack` is a node, counted from 1
 * @property {string[]} lines
 * @property {number[]} nodes for each, how far back the one below it is, then its line
 * @property {Resource[]} resources
 * @property {number[][]} deadlocks
 */

const FIRST_GROUPS = 25;
const FEWEST_GROUPS = 6;
const FIRST_MEMBERS = 5;
const OPEN_GROUPS = 3;

/**
 * Gives each thread its group, and the first problem or suspect that names it.
 * @param {Dump} dump
 * @param {Finding[]} findings
 * @returns {Map<Finding, Thread[]>}
 */
function linkDump(dump, findings) {
  /** @type {Map<string, Thread[]>} */
  const named = new Map(dump.threads.map((thread) => [thread.name, []]));
  dump.threads.forEach((thread) => named.get(thread.name)?.push(thread));
  dump.groups.forEach((group) => group.members.forEach((member) => dump.threads[member].group = group));
  return new Map(findings.map((finding, index) => {
    const threads = [...new Set(finding.threads)].flatMap((name) => named.get(name) ?? []);
    if (finding.severity !== "note") {
      threads.forEach((thread) => thread.finding = thread.finding ?? index);
    }
    return [finding, threads];
  }));
}

/**
 * "worker-*" for a pool, and else the first few.
 * @param {Thread[]} threads
 */
function spellNames(threads) {
  const names = threads.map((thread) => thread.name || "(no name)");
  const stem = names[0].replace(/\d+$/, "");
  if (names.length > 2 && stem !== names[0] && names.every((name) => name.replace(/\d+$/, "") === stem)) {
    return `${stem}*`;
  }
  return names.slice(0, 4).join(", ") + (names.length > 4 ? ", \u2026" : "");
}

/** @param {Group | undefined} group */
function spellPlace(group) {
  return [group?.caller, group?.place].filter(Boolean).join(" \u203a ");
}

/** @param {string} line */
function classOfLine(line) {
  const [word] = line.trim().split(" ", 1);
  if (["native", "stub", "kernel"].includes(word)) {
    return "outside";
  }
  return ["interpreted", "compiled", "inlined", "java", "signal", "..."].includes(word) ? "" : "wait";
}

/**
 * @param {HTMLElement} section
 * @param {Dump} dump
 * @returns {(threads: Thread[], title: string) => void} shows only those
 */
function addThreads(section, dump) {
  section.append(element("thread-controls", HTMLTemplateElement).content);
  const search = element("thread-search", HTMLInputElement);
  const javaOnly = element("java-only", HTMLInputElement);
  const showAll = element("all-threads", HTMLElement);
  const list = element("groups", HTMLElement);
  const groups = dump.groups.map((group) => {
    const threads = group.members.map((member) => dump.threads[member]);
    const finding = threads.reduce((first, thread) => Math.min(first, thread.finding ?? Infinity), Number.MAX_VALUE);
    return {group, threads, finding, isIdle: Boolean(group.idle) && finding === Number.MAX_VALUE};
  }).sort((a, b) => a.finding - b.finding || Number(a.isIdle) - Number(b.isIdle));
  /** @type {{threads: Set<Thread>, title: string} | null} */
  let selection = null;
  let matches = parseQuery("");

  /**
   * @param {HTMLElement} parent
   * @param {Group} group
   * @param {Thread[]} threads
   */
  function addStackLines(parent, group, threads) {
    const box = add(parent, "div", "", "stack");
    addGrowingList(box, threads, FIRST_MEMBERS, (members, {heading}) =>
      add(members, "div", heading.trimEnd(), matches(heading) ? "match" : ""));
    const lines = add(box, "div", "", "lines");
    for (let node = group.stack; node; node -= dump.nodes[2 * node - 2]) {
      const line = dump.lines[dump.nodes[2 * node - 1]];
      add(lines, "div", line.slice(2), classOfLine(line) + (matches(line) ? " match" : ""));
    }
  }

  /**
   * @param {HTMLElement} parent
   * @param {typeof groups[0]} found
   * @param {boolean} isOpen
   */
  function addGroup(parent, {group, threads, isIdle}, isOpen) {
    const box = add(parent, "details", "", isIdle ? "stacks idle" : "stacks");
    const summary = add(box, "summary");
    add(summary, "span", spellCount(threads.length), "number");
    add(summary, "span", threads[0].state ?? "", `state ${threads[0].state ?? ""}`);
    add(summary, "span", spellNames(threads), "names");
    add(summary, "span", isIdle ? "idle" : withoutPackages(spellPlace(group))).title = visible(spellPlace(group));
    box.open = isOpen;
    if (isOpen) {
      addStackLines(box, group, threads);
    } else {
      box.addEventListener("toggle", () => addStackLines(box, group, threads), {once: true});
    }
  }

  /** @returns {boolean[]} for each node, whether it or one below it matches */
  function matchStacks() {
    const lines = dump.lines.map(matches);
    const nodes = [false];
    for (let i = 0; i < dump.nodes.length; i += 2) {
      nodes.push(lines[dump.nodes[i + 1]] || nodes[nodes.length - dump.nodes[i]]);
    }
    return nodes;
  }

  function fill() {
    const query = search.value.trim();
    try {
      matches = parseQuery(query);
    } catch {
      show("threads-found", "That is not a valid pattern");
      return;
    }
    const stacks = query ? matchStacks() : null;
    const found = groups.map((each) => ({
      ...each,
      threads: each.threads.filter((thread) => (!selection || selection.threads.has(thread)) &&
        (!stacks || stacks[each.group.stack] || matches(thread.heading) || matches(thread.name))),
    })).filter(({threads}) => threads.length);
    const count = found.reduce((sum, {threads}) => sum + threads.length, 0);
    const idle = found.reduce((sum, {threads, isIdle}) => sum + (isIdle ? threads.length : 0), 0);
    const which = (selection ? ` ${selection.title}` : "") + (idle ? ` (${spellCount(idle)} idle)` : "");
    show("threads-found", `${spellNumberOf(count, "thread")}${which}, with ${spellNumberOf(found.length, "distinct stack")}`);
    showAll.hidden = !selection;
    list.textContent = "";
    const wanted = found.filter(({isIdle}) => query || selection || !isIdle).length;
    addGrowingList(list, found, Math.min(Math.max(wanted, FEWEST_GROUPS), FIRST_GROUPS), (parent, each) => addGroup(parent, each, found.length <= OPEN_GROUPS));
  }

  search.addEventListener("input", () => {
    selection = null;
    fill();
  });
  showAll.addEventListener("click", () => {
    selection = null;
    fill();
    search.focus();
  });
  javaOnly.addEventListener("change", () => list.classList.toggle("java-only", javaOnly.checked));
  focusOnSlash(search);
  fill();
  return (threads, title) => {
    selection = {threads: new Set(threads), title};
    search.value = "";
    fill();
    section.scrollIntoView();
    (list.querySelector("summary") ?? showAll).focus({preventScroll: true});
  };
}
