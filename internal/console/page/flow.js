// The eight checkpoints in the order that an agent meets them, with their verdict rates.
/** @import { Count, Manifest } from "./api.js" */
import { card, find, make } from "./dom.js";
import { samples } from "./samples.js";

const decisions = ["allow", "warn", "transform", "escalate", "deny"];
const minute = 60_000;
const columns = 30;

/** @type {{time: number, counts: Map<string, number>}[]} The server's totals at each refresh of the last minute. */
let readings = [];

const points = Object.keys(samples).map((checkpoint) => {
  const body = make("span", { className: "rates" });
  const element = card("checkpoint", checkpoint, checkpoint === "pre_tool_call", make("strong", {}, checkpoint), body);
  return { checkpoint, element, body };
});
find("#flow", HTMLElement).append(...points.map((point) => point.element));

/** @param {Count[]} all */
export function noteCounts(all) {
  const time = performance.now();
  const enforced = all.filter((c) => c.mode === "enforce");
  const counts = new Map(enforced.map((c) => [`${c.manifest} ${c.checkpoint} ${c.decision}`, c.count]));
  const restarted = [...(readings.at(-1)?.counts ?? [])].some(([series, count]) => (counts.get(series) ?? 0) < count);
  readings = [...readings.filter((reading) => !restarted && time - reading.time < minute), { time, counts }];
}

/** @param {Manifest | undefined} manifest */
export function showFlow(manifest) {
  const seconds = ((readings.at(-1)?.time ?? 0) - (readings[0]?.time ?? 0)) / 1000;
  for (const { checkpoint, element, body } of points) {
    const bound = manifest?.checkpoints.includes(checkpoint);
    const totals = readings.map(({ counts }) => decisions.map((d) => counts.get(`${manifest?.name} ${checkpoint} ${d}`) ?? 0));
    const rates = less(totals.at(-1), totals[0]).map((count) => count / (seconds || 1));
    const footer = bound ? `${sum(totals.at(-1) ?? []).toLocaleString()} since start` : "not bound: denies";
    element.classList.toggle("unbound", !bound);
    body.replaceChildren(chart(totals), ...rates.map(rateLine), make("span", { className: "quiet total" }, footer));
  }
}

/** @param {number} rate @param {number} i */
function rateLine(rate, i) {
  const figure = rate && rate < 100 ? rate.toFixed(rate < 1 ? 2 : 1) : Math.round(rate).toLocaleString();
  return make("span", { className: `rate ${rate ? decisions[i] : "idle"}` }, `${decisions[i]} `, make("b", {}, figure));
}

/** One stacked column for each interval between readings. @param {number[][]} totals */
function chart(totals) {
  const intervals = totals.slice(1).map((total, i) => less(total, totals[i]));
  const tallest = Math.max(1, ...intervals.map(sum));
  const stack = (/** @type {number[]} */ counts) =>
    counts.map((count, i) => {
      const part = make("i", { className: decisions[i] });
      part.style.height = `${(100 * count) / tallest}%`;
      return part;
    });
  const drawn = intervals.slice(-columns).map((counts) => make("span", {}, ...stack(counts)));
  return make("span", { className: "chart", ariaHidden: "true" }, ...drawn);
}

/** @param {number[]} [later] @param {number[]} [earlier] */
const less = (later = [], earlier = []) => later.map((count, i) => count - (earlier[i] ?? 0));

/** @param {number[]} counts */
const sum = (counts) => counts.reduce((a, b) => a + b, 0);
