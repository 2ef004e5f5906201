"use strict";
/* global add, addGrowingList, addShape, findClusters, nodesAround, placeNodes, spellCount, spellNames, spellNumberOf */
/* global spellPlace, visible, withoutPackages */
/* exported addWaits */

const NODE_WIDTH = 296;
const NODE_HEIGHT = 54;
const NODE_GAP = 28;
const FIRST_NODES = 16;
const MOST_NODES = 1024;
const FIRST_CLUSTERS = 8;

/** @param {WaitNode} node */
function cornerOf(node) {
  return [NODE_GAP + node.column * (NODE_WIDTH + NODE_GAP), NODE_GAP * 0.75 + node.row * (NODE_HEIGHT + NODE_GAP)];
}

/**
 * An arrow keeps to the gaps between rows and columns, and so crosses no node.
 * @param {WaitNode} from
 * @param {WaitNode} to
 */
function routeOf(from, to) {
  const [[fromLeft, fromTop], [toLeft, toTop]] = [cornerOf(from), cornerOf(to)];
  const middle = NODE_WIDTH / 2;
  if (to.row < from.row && to.column === from.column) {
    return `M${fromLeft} ${fromTop + NODE_HEIGHT / 2}h${-NODE_GAP * 0.7}V${toTop + NODE_HEIGHT / 2}H${toLeft - 1}`;
  }
  const start = `M${fromLeft + middle} ${fromTop + NODE_HEIGHT}`;
  if (to.row !== from.row + 1) {
    return `${start}v8H${toLeft - NODE_GAP * 0.4}V${toTop - 14}H${toLeft + middle / 2}V${toTop - 1}`;
  }
  const side = Math.sign(from.column - to.column) * middle * 0.75;
  return `${start}v14H${toLeft + middle + side}V${toTop - 1}`;
}

/**
 * @template T
 * @param {T[]} values
 * @returns {T | undefined} what they all are
 */
function commonTo(values) {
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}

/** @param {WaitNode} node */
function unlistedOf(node) {
  return [...node.resources].reduce((sum, resource) => sum + (resource.unlisted ?? 0), 0);
}

/**
 * @param {WaitNode} node
 * @returns {[string, string][]} each line and its class
 */
function linesOfNode(node) {
  const {threads} = node;
  if (threads.length) {
    const state = commonTo(threads.map((thread) => thread.state ?? "")) ?? "various states";
    const places = [...new Set(threads.map((thread) => thread.group ? spellPlace(thread.group) : "virtual, and not mounted"))];
    return [
      [threads.length > 1 ? `${spellCount(threads.length)} \u00d7 ${spellNames(threads)}` : spellNames(threads), "names"],
      [state + (node.deadlock ? ", deadlocked" : ""), `state ${state}`],
      [places.length > 1 ? `at ${spellCount(places.length)} places` : places[0], "faint"],
    ];
  }
  const resources = [...node.resources];
  const name = commonTo(resources.map((each) => each.name)) ?? resources[0].name.replace(/0x[0-9a-f]+/g, "various");
  const notes = [
    resources.length > 1 && `${spellCount(resources.length)} of them`,
    unlistedOf(node) && `${spellCount(unlistedOf(node))} more threads wait`,
    commonTo(resources.map((each) => each.state)),
    resources[0].unknown && resources[0].lock && "not every holder is recorded",
  ];
  return [[name, ""], [notes.filter(Boolean).join("; "), "faint"]];
}

/**
 * @param {HTMLElement} picture
 * @param {WaitNode[]} nodes
 */
function addArrows(picture, nodes) {
  const width = Math.max(...nodes.map((node) => cornerOf(node)[0])) + NODE_WIDTH + NODE_GAP / 2;
  const height = Math.max(...nodes.map((node) => cornerOf(node)[1])) + NODE_HEIGHT + NODE_GAP * 0.6;
  const svg = addShape(picture, "svg", {width, height, "aria-hidden": "true"});
  const shown = new Set(nodes);
  picture.style.cssText = `width: ${width}px; height: ${height}px`;
  for (const from of nodes) {
    const [left, top] = cornerOf(from);
    const targets = from.next.filter((to) => shown.has(to));
    const isGuessed = [...from.resources].some((resource) => resource.guessed);
    for (const to of targets) {
      const kind = isGuessed ? "guessed" : from.deadlock && from.deadlock === to.deadlock ? "cycle" : "";
      addShape(svg, "path", {d: routeOf(from, to), class: kind});
    }
    if (targets.length) {
      const [resource] = (from.threads.length ? targets[0] : from).resources;
      const waits = resource.doing ? ["is", "are"] : ["waits for", "wait for"];
      const label = from.threads.length ? waits[Number(from.threads.length > 1)] : isGuessed ? "perhaps held up by" : resource.relation ?? "held by";
      const goesBack = targets.every((to) => to.row < from.row && to.column === from.column);
      const at = goesBack ? {x: left - NODE_GAP * 0.7, y: top + NODE_HEIGHT + 11} : {x: left + NODE_WIDTH / 2 + 8, y: top + NODE_HEIGHT + 12};
      addShape(svg, "text", at, label);
    }
  }
}

/**
 * @param {HTMLElement} section
 * @param {Dump} dump
 * @param {Finding[]} findings
 * @param {(threads: Thread[], title: string) => void} showStacks
 * @returns {{has: (thread: Thread) => boolean, mark: (threads: Thread[]) => void}}
 */
function addWaits(section, dump, findings, showStacks) {
  const clusters = findClusters(dump);
  const clusterOf = new Map(clusters.flatMap((cluster) =>
    cluster.nodes.flatMap((node) => node.threads.map((thread) => [thread, cluster]))));
  add(section, "p", clusters.length ?
    "A box is threads, and a rounded one is what they wait for. A red loop is a deadlock, and a dashed arrow a guess. Choose a box to see its stacks. Idle threads are left out." :
    "No thread waits for a lock, a pool, a descriptor or another thread, apart from idle ones.", "faint");
  const holder = add(section, "div", "", "clusters");
  /** @type {Set<Thread>} */
  let marked = new Set();
  /** @param {WaitNode} node */
  const isMarked = (node) => node.threads.some((thread) => marked.has(thread));

  /**
   * @param {HTMLElement} picture
   * @param {WaitNode} node
   */
  function addNode(picture, node) {
    const [left, top] = cornerOf(node);
    const lines = linesOfNode(node).filter(([text]) => text);
    const button = add(picture, "button", "", node.threads.length ? "node" : "node resource");
    button.classList.toggle("several", node.threads.length > 1);
    button.classList.toggle("cycle", node.deadlock > 0);
    button.classList.toggle("match", isMarked(node));
    button.style.cssText = `left: ${left}px; top: ${top}px; width: ${NODE_WIDTH}px; height: ${NODE_HEIGHT}px`;
    button.title = lines.map(([text]) => visible(text)).join("\n");
    for (const [text, className] of lines) {
      add(button, "span", className === "names" ? text : withoutPackages(text).replace(/<0x0+/g, "<0x").replace(/ \(\S+\.\w+:\d+\)/g, ""), className);
    }
    const threads = node.threads.length ? node.threads : [...node.previous, ...node.next].flatMap((other) => other.threads);
    button.disabled = !threads.some((thread) => thread.group);
    button.addEventListener("click", () => showStacks(threads, node.threads.length ? "of that box" : "at that resource"));
  }

  /**
   * @param {HTMLElement} figure
   * @param {Cluster} cluster
   * @param {number} most
   */
  function drawCluster(figure, cluster, most) {
    const nodes = nodesAround(cluster.nodes.find(isMarked) ?? cluster.nodes[0], most);
    const finding = findings[cluster.finding];
    figure.textContent = "";
    const caption = add(figure, "figcaption", "", finding?.severity ?? "faint");
    if (finding) {
      add(caption, "b", finding.severity);
      add(caption, "span", ` (${finding.kind}) `, "faint");
    }
    const deadlocked = cluster.deadlocked ? `, ${spellCount(cluster.deadlocked)} deadlocked` : "";
    add(caption, "span", spellNumberOf(cluster.count, "thread") + deadlocked + (finding ? "" : ", no alarm"));
    placeNodes(nodes);
    const picture = add(figure, "div", "", "picture");
    addArrows(picture, nodes);
    nodes.sort((a, b) => a.row - b.row || a.column - b.column).forEach((node) => addNode(picture, node));
    const left = cluster.nodes.length - nodes.length;
    if (left && most >= MOST_NODES) {
      add(figure, "p", `${spellCount(left)} more boxes are left out.`, "faint");
    } else if (left) {
      add(figure, "button", `Show more (${spellCount(left)} boxes left)`, "more").addEventListener("click", () => {
        drawCluster(figure, cluster, 4 * most);
        figure.querySelector("button")?.focus();
      });
    }
  }

  /** @param {Cluster[]} first */
  function draw(first) {
    const alarms = clusters.filter((cluster) => cluster.finding < Infinity).length;
    holder.textContent = "";
    addGrowingList(holder, [...new Set([...first, ...clusters])], Math.min(Math.max(alarms + 2, 4), FIRST_CLUSTERS),
      (list, cluster) => drawCluster(add(list, "figure", "", "cluster"), cluster, FIRST_NODES));
  }

  draw([]);
  return {
    has: (thread) => clusterOf.has(thread),
    mark(threads) {
      marked = new Set(threads);
      draw(threads.flatMap((thread) => clusterOf.get(thread) ?? []));
      section.scrollIntoView();
      /** @type {HTMLElement | null} */
      const first = holder.querySelector(".match:enabled");
      first?.focus({preventScroll: true});
    },
  };
}
