"use strict";
/* exported findClusters, nodesAround, placeNodes */

/**
 * Threads that wait for the same and hold the same, or resources that differ only in address.
 * @typedef {object} WaitNode
 * @property {Thread[]} threads none in a node of resources
 * @property {Set<Resource>} resources
 * @property {WaitNode[]} next what it waits for, or who holds it
 * @property {WaitNode[]} previous
 * @property {number} deadlock the one that it is in, counted from 1; else 0
 * @property {number} row
 * @property {number} column
 *
 * Nodes that are connected.
 * @typedef {{nodes: WaitNode[], count: number, finding: number, deadlocked: number}} Cluster
 */

/**
 * @param {Map<string, WaitNode>} nodes
 * @param {string} key
 */
function nodeFor(nodes, key) {
  const node = nodes.get(key) ?? {threads: [], resources: new Set(), next: [], previous: [], deadlock: 0, row: 0, column: 0};
  nodes.set(key, node);
  return node;
}

/**
 * @param {WaitNode} from
 * @param {WaitNode} to
 */
function connect(from, to) {
  from.next.push(to);
  to.previous.push(from);
}

/**
 * An idle thread is left out, unless another waits for it or a finding names it.
 * @param {Dump} dump
 * @returns {WaitNode[]}
 */
function collapseWaits({threads, resources, deadlocks}) {
  const deadlockOf = new Map(deadlocks.flatMap((members, i) => members.map((member) => [threads[member], i + 1])));
  /** @type {Map<string, WaitNode>} */
  const nodes = new Map();
  /** @type {Map<Resource, number>} */
  const numbers = new Map();
  /** @type {Map<string, number>} */
  const kinds = new Map();
  /** @type {Map<Thread, number[]>} what each holds */
  const shown = new Map();
  for (const thread of threads) {
    if (thread.awaits !== undefined && (!thread.group?.idle || thread.finding !== undefined)) {
      shown.set(thread, []);
    }
  }
  for (const thread of shown.keys()) {
    const resource = resources[thread.awaits ?? -1];
    if (!resource || numbers.has(resource)) {
      continue;
    }
    // Each lock matters, as does any other thing that has a finding to itself.
    const name = resource.lock ? resource.name : resource.name.replace(/0x[0-9a-f]+/g, "");
    const key = `${name} ${resource.holders} ${resource.guessed} ${resource.holders.length || thread.finding}`;
    const number = kinds.get(key) ?? kinds.size;
    if (!kinds.has(key)) {
      kinds.set(key, number);
      for (const holder of new Set(resource.holders.map((index) => threads[index]))) {
        shown.set(holder, shown.get(holder) ?? []).get(holder)?.push(number);
      }
    }
    numbers.set(resource, number);
    nodeFor(nodes, `${number}`).resources.add(resource);
  }
  for (const [thread, held] of shown) {
    const awaited = numbers.get(resources[thread.awaits ?? -1]);
    const deadlock = deadlockOf.get(thread) ?? 0;
    const node = nodeFor(nodes, `${awaited} ${held} ${deadlock}`);
    if (node.threads.push(thread) > 1) {
      continue;
    }
    node.deadlock = deadlock;
    held.forEach((number) => connect(nodeFor(nodes, `${number}`), node));
    if (awaited !== undefined) {
      connect(node, nodeFor(nodes, `${awaited}`));
      node.next[0].deadlock = node.next[0].deadlock || deadlock;
    }
  }
  return [...nodes.values()];
}

/**
 * The nearest nodes. All that `first` waits for come before those that wait for it.
 * @param {WaitNode} first
 * @param {number} most
 */
function nodesAround(first, most) {
  const found = new Set([first]);
  for (const looksBack of [false, true]) {
    for (const node of found) {
      for (const other of looksBack ? [...node.next, ...node.previous] : node.next) {
        if (found.size < most) {
          found.add(other);
        }
      }
    }
  }
  return [...found];
}

/**
 * Those of the worst findings come first. Each begins with a node of its deadlock, or else with the
 * end of its waits.
 * @param {Dump} dump
 * @returns {Cluster[]}
 */
function findClusters(dump) {
  /** @param {WaitNode} node */
  const interest = (node) => 4 * Number(node.deadlock > 0) + 2 * Number(!node.next.length) + Number(node.threads.length > 0);
  const left = new Set(collapseWaits(dump).sort((a, b) => interest(b) - interest(a)));
  const clusters = [];
  for (const first of left) {
    const nodes = nodesAround(first, Infinity);
    const threads = nodes.flatMap((node) => node.threads);
    nodes.forEach((node) => left.delete(node));
    clusters.push({
      nodes,
      count: threads.length,
      finding: threads.reduce((worst, thread) => Math.min(worst, thread.finding ?? Infinity), Infinity),
      deadlocked: nodes.reduce((sum, node) => sum + (node.deadlock ? node.threads.length : 0), 0),
    });
  }
  return clusters.sort((a, b) => a.finding - b.finding || b.count - a.count);
}

/**
 * Puts each node above what it waits for, but for the one arrow that closes each cycle. A cycle
 * gets the first column, so that this arrow can pass on the left.
 * @param {WaitNode[]} nodes
 */
function placeNodes(nodes) {
  const shown = new Set(nodes);
  /** @type {Map<WaitNode, number>} above the lowest row; -1 while it is being worked out */
  const heights = new Map();
  /**
   * @param {WaitNode} node
   * @returns {number}
   */
  function heightOf(node) {
    if (shown.has(node) && !heights.has(node)) {
      heights.set(node, -1);
      heights.set(node, node.next.reduce((most, next) => Math.max(most, heightOf(next) + 1), 0));
    }
    return heights.get(node) ?? -1;
  }
  const top = Math.max(...nodes.map(heightOf));
  const free = new Array(top + 1).fill(0);
  /**
   * @param {WaitNode} node
   * @param {number} column
   */
  function place(node, column) {
    if (shown.delete(node)) {
      node.row = top - heightOf(node);
      node.column = Math.max(column, free[node.row]);
      free[node.row] = node.column + 1;
      [...node.previous].sort((a, b) => Number(b.deadlock > 0) - Number(a.deadlock > 0) || b.threads.length - a.threads.length)
        .filter((other) => heightOf(other) > heightOf(node)).forEach((other) => place(other, node.column));
    }
  }
  [...nodes].sort((a, b) => Number(b.deadlock > 0) - Number(a.deadlock > 0) || heightOf(a) - heightOf(b))
    .forEach((node) => place(node, 0));
}
