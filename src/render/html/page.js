"use strict";
/* exported actOnKey, element, focusOnSlash, parseQuery, show */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) {
    throw new Error(`the page has no ${id}`);
  }
  return found;
}

/**
 * @param {string} id
 * @param {string} text
 */
function show(id, text) {
  element(id, HTMLElement).textContent = text;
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

/**
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions by key
 */
function actOnKey(event, actions) {
  if (event.key in actions && !event.defaultPrevented && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    actions[event.key]();
  }
}

/** @param {HTMLInputElement} search */
function focusOnSlash(search) {
  document.addEventListener("keydown", (event) => {
    if (!(event.target instanceof HTMLInputElement && event.target.type === "search")) {
      actOnKey(event, {"/": () => {
        search.select();
        search.focus();
      }});
    }
  });
}
