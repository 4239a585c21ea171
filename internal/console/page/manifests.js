// The loaded manifests, of which one is chosen.
/** @import { Manifest } from "./api.js" */
import { abbreviated, card, chosen, find, make } from "./dom.js";

const list = find("#manifests", HTMLElement);

/** @type {Record<string, [tone: string, text: string]>} */
const statuses = {
  ok: ["allow", "serving"],
  stale: ["warn", "broken edit; the last good revision serves"],
  broken: ["deny", "broken; every request denies"],
};

let shown = "";

/** @param {Manifest[]} manifests */
export function showManifests(manifests) {
  if (shown === JSON.stringify(manifests)) return; // drawing again would lose the keyboard's place
  shown = JSON.stringify(manifests);
  const named = (/** @type {string | undefined} */ name) => manifests.find((m) => m.name === name);
  const current = named(chosen("manifest")) ?? named("default") ?? manifests[0];
  list.replaceChildren(...manifests.map((m) => card("manifest", m.name, m === current, ...describe(m))));
  if (!current) list.append(make("p", { className: "quiet" }, "No named manifest is loaded."));
}

/** @param {Manifest} manifest */
function describe({ name, revision, status, error, checkpoints, tools }) {
  const [tone, text] = statuses[status] ?? ["warn", status];
  const facts = [abbreviated(revision), `${checkpoints.length} of 8 checkpoints`, tools ? `a catalog of ${tools.length}` : "any tool"];
  return [
    make("strong", {}, name),
    make("span", { className: `status ${tone}` }, text),
    make("span", { className: "quiet facts" }, facts.filter(Boolean).join(" · ")),
    error ? make("pre", { className: "problem" }, error) : "",
  ];
}
