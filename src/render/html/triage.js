"use strict";
/* global add, addDominators, addFindings, addFlameGraph, addGauges, addHeapTotals, addMemoryParts, addSection */
/* global addThreads, addTimeline, addWaits, element, linkDump, show, spellCount, spellNumberOf, spellSize, visible */

/**
 * The report is as docs/json.md gives it.
 * @typedef {object} Report
 * @property {number} [pid]
 * @property {{version?: string, arch?: string}} jvm
 * @property {Finding[]} findings
 * @property {number} [watched_us]
 * @property {number} [pause_us]
 * @property {{state?: string, name?: string, file?: string, line?: number, threads: string[]}[]} [unmoved]
 * @property {{used?: number, max?: number}} [java_heap]
 * @property {Record<string, {used: number, limit?: number}>} [limits]
 * @property {string[]} checked
 * @property {{subject: string, reason: string}[]} unchecked
 *
 * @typedef {{preface?: string, history?: string, target: string, time?: string, report: Report, summary: string, readings: Reading[],
 *   dump?: Dump, profile?: Profile, memory?: Memory, heap?: Dominators}} Triage
 */

const MOST_UNMOVED = 5;

/** @param {Triage} triage */
function addHeader({preface, target, time, report}) {
  const header = element("header", HTMLElement);
  const counts = ["problem", "suspect"].map((severity) =>
    ({severity, count: report.findings.filter((finding) => finding.severity === severity).length})).filter(({count}) => count);
  const verdict = counts.map(({severity, count}) => spellNumberOf(count, severity)).join(" and ") || "no problem found";
  show("heading", document.title = `JVM${report.pid ? ` ${report.pid}` : ""}: ${verdict}`);
  element("heading", HTMLElement).className = counts[0]?.severity ?? "";
  show("source", visible([
    report.jvm.version, report.jvm.arch, time, target.startsWith("--core ") && `from ${target.slice("--core ".length)}`,
    report.watched_us && `watched for ${(report.watched_us / 1e6).toFixed(1)} s and paused for ${((report.pause_us ?? 0) / 1e3).toFixed(1)} ms`,
  ].filter(Boolean).join(" \u00b7 ")));
  preface?.trimEnd().split("\n").forEach((line) => add(header, "p", line));
}

/**
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {string[]} items
 */
function addTitledList(parent, title, items) {
  if (items.length) {
    add(parent, "h3", title);
    const list = add(parent, "ul");
    items.forEach((item) => add(list, "li", item));
  }
}

/** @param {Triage} triage */
function addOverview({summary, report: {unmoved = [], checked, unchecked}}) {
  const columns = add(addSection("summary", "Summary"), "div", "", "columns");
  if (summary) {
    const body = add(add(columns, "table"), "tbody");
    for (const [, label, figures] of summary.matchAll(/^ +(.+?) {2,}(.*)$/gm)) {
      const row = add(body, "tr");
      add(row, "th", label).scope = "row";
      add(row, "td", figures);
    }
  }
  const lists = add(columns, "div");
  add(lists, "h3", "Checked");
  add(lists, "p", `${checked.join("; ")}.`);
  addTitledList(lists, "Not checked", unchecked.map(({subject, reason}) => `${subject}: ${reason}`));
  addTitledList(lists, "Not idle, and never moved", [
    ...unmoved.slice(0, MOST_UNMOVED).map(({state, name, line, threads}) =>
      `${threads.length > 1 ? `${spellCount(threads.length)} threads` : `"${threads[0]}"`}${state ? ` ${state}` : ""}${name ? ` in ${name}` : ""}${line ? `:${line}` : ""}`),
    ...unmoved.length > MOST_UNMOVED ? [`and others at ${spellNumberOf(unmoved.length - MOST_UNMOVED, "more place")}`] : [],
  ]);
}

/** @param {Profile} profile */
function addProfile(profile) {
  const section = addSection("cpu", "CPU");
  add(section, "p", profile.summary.slice(0, 2).join(". "), "faint");
  if (!profile.counts.length) {
    add(section, "p", "No thread used a processor when a sample was due.");
    return;
  }
  const height = addFlameGraph(section, profile);
  element("view", HTMLElement).style.height = `min(${height + 40}px, 70vh)`;
}

/** @param {Triage} triage */
function addMemory({memory, readings, report: {java_heap: heap, limits = {}}}) {
  const charts = add(addSection("memory", "Memory"), "div", "", "charts");
  addTimeline(charts, "Java heap in use", readings, "heap_used");
  addTimeline(charts, "Resident size", readings, "resident");
  if (memory) {
    addMemoryParts(charts, memory);
  }
  addGauges(charts, [
    {title: "Java heap", used: heap?.used, limit: heap?.max, spell: spellSize},
    {title: "Cgroup's memory", used: memory?.cgroup?.memory_used, limit: memory?.cgroup?.memory_limit, spell: spellSize},
    {title: "Code cache", ...limits.code_cache, spell: spellSize},
    {title: "Descriptors", ...limits.descriptors, spell: spellCount},
    {title: "User's threads", ...limits.user_threads, spell: spellCount},
    {title: "Cgroup's pids", ...limits.pids, spell: spellCount},
    {title: "Mappings", ...limits.mappings, spell: spellCount},
  ]);
}

/** @param {Dominators} heap */
function addHeap(heap) {
  const section = addSection("heap", "Heap");
  addHeapTotals(section, heap);
  const controls = add(section, "div", "", "controls");
  const search = Object.assign(add(controls, "input"), {id: "heap-search", type: "search", placeholder: "Search the objects"});
  const status = add(controls, "span", "", "faint");
  search.setAttribute("aria-label", search.placeholder);
  status.setAttribute("role", "status");
  addDominators(heap, add(section, "div"), add(section, "div"), search, status);
}

/** @param {Triage} triage */
function addTriage(triage) {
  const {report: {findings}, dump, profile, heap} = triage;
  const threadsOf = dump && linkDump(dump, findings);
  /** @type {(threads: Thread[], title: string) => void} */
  let showStacks;
  const waitSection = document.createElement("div");
  const waits = dump && addWaits(waitSection, dump, findings, (threads, title) => showStacks(threads, title));

  addHeader(triage);
  addFindings(findings, (box, finding) => {
    const links = add(box, "div", "", "controls");
    const threads = threadsOf?.get(finding) ?? [];
    if (threads.some((thread) => waits?.has(thread))) {
      addLink(links, "Who waits for whom", "waits", () => waits?.mark(threads));
    }
    if (threads.some((thread) => thread.group)) {
      addLink(links, threads.length > 1 ? "Their stacks" : "Its stack", "threads", () => showStacks(threads, "of that finding"));
    }
    if (finding.kind === "hot_thread" && profile?.counts.length) {
      addLink(links, "Flame graph", "cpu");
    }
    if (["out_of_memory", "gc_pressure", "limit", "native_memory"].includes(finding.kind) && triage.summary) {
      addLink(links, "Memory", "memory");
    }
    if (["out_of_memory", "gc_pressure", "heap_suspect"].includes(finding.kind) && heap) {
      addLink(links, "What fills the heap", "heap");
    }
  });
  addOverview(triage);
  if (dump && triage.summary) {
    addSection("waits", "Who waits for whom").append(waitSection);
  }
  if (dump) {
    showStacks = addThreads(addSection("threads", "Threads"), dump);
  }
  if (profile) {
    addProfile(profile);
  }
  if (triage.summary) {
    addMemory(triage);
  }
  if (heap) {
    addHeap(heap);
  }
  if (triage.history) {
    const table = add(addSection("history", "The minute before"), "pre");
    triage.history.split("\n").forEach((line) => add(table, "div", line));
  }
}

/**
 * @param {HTMLElement} parent
 * @param {string} text
 * @param {string} id of a section
 * @param {() => void} [action] which takes the reader there itself
 */
function addLink(parent, text, id, action) {
  const link = add(parent, "a", text);
  link.href = `#${id}`;
  link.addEventListener("click", (event) => {
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

addTriage(JSON.parse(element("data", HTMLScriptElement).text));
