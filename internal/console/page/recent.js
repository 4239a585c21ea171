// The latest audit records.
/** @import { Recorded } from "./api.js" */
import { badge, find, make } from "./dom.js";

const rows = find("#recent", HTMLElement);
const hideAllows = find("#hide-allows", HTMLInputElement);

/** @param {Recorded[]} recent */
export function showRecent(recent) {
  if (getSelection()?.type === "Range" && getSelection()?.containsNode(rows, true)) return; // someone is copying an id
  const wanted = recent.filter((record) => record.decision !== "allow" || !hideAllows.checked);
  const nothing = make("tr", {}, make("td", { colSpan: 8, className: "quiet" }, "None yet."));
  rows.replaceChildren(...(wanted.length ? wanted.map(row) : [nothing]));
}

/** @param {Recorded} record */
function row({ time, decision, mode, reason = "", checkpoint, manifest, caller = "", duration_us: took, id }) {
  return make(
    "tr",
    {},
    make("td", { className: "quiet", title: time }, new Date(time).toLocaleTimeString(undefined, { hour12: false })),
    make("td", {}, badge(decision), mode === "enforce" ? "" : make("span", { className: "quiet" }, " not enforced")),
    ...[reason, checkpoint, manifest, caller].map((text) => make("td", {}, text)),
    make("td", { className: "number" }, took < 1000 ? `${took} µs` : `${(took / 1000).toFixed(1)} ms`),
    make("td", { className: "quiet" }, make("code", {}, id)),
  );
}
