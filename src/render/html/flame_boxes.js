"use strict";
/* exported addStack, childrenOf, kindsOf, listStacks, newBox */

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

/**
 * @param {Profile} profile
 * @param {number} frame
 * @returns {[string, string]}
 */
function nameAndKind(profile, frame) {
  return frame < 0 ? [profile.threads[~frame], "thread"] : profile.frames[frame];
}

/**
 * @param {Profile} profile
 * @param {boolean} inverted
 * @param {boolean} byThread
 * @returns {Stack[]}
 */
function listStacks(profile, inverted, byThread) {
  const stacks = [];
  for (let i = 0; i < profile.counts.length; i += 3) {
    const frames = [];
    for (let node = profile.counts[i]; node; node -= profile.nodes[2 * node]) {
      frames.push(profile.nodes[2 * node + 1]);
    }
    if (!inverted) {
      frames.reverse();
    }
    if (byThread) {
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
 * @param {Profile} profile
 * @param {Box} box
 * @returns {Box[]}
 */
function childrenOf(profile, box) {
  if (box.children) {
    return box.children;
  }
  /** @type {Map<string, Box>} */
  const named = new Map();
  for (const stack of box.stacks.filter((each) => each.frames.length > box.depth)) {
    const [name, kind] = nameAndKind(profile, stack.frames[box.depth]);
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
