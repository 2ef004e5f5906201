"use strict";
/* global addFlameGraph, element, show */

{
  /** @type {Profile} */
  const profile = JSON.parse(element("data", HTMLScriptElement).text);
  show("heading", document.title = profile.summary[0]);
  show("accounts", profile.summary.slice(1).join(". "));
  addFlameGraph(document.body, profile);
}
