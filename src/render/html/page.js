"use strict";
/* exported element, show */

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
