// Puts an edited snapshot to the live policy.
import { showAnswer, showProblem } from "./answer.js";
import * as api from "./api.js";
import { find, make } from "./dom.js";
import { samples } from "./samples.js";

const form = find("#question", HTMLFormElement);
const snapshot = find("#snapshot", HTMLTextAreaElement);
const annotations = find("#annotations", HTMLTextAreaElement);

/** @type {Map<string, string>} What was last in the editor, by checkpoint. */
const drafts = new Map();
let target = { manifest: "", checkpoint: "" };
let asked = 0;

/** @param {api.Manifest | undefined} manifest @param {string} checkpoint */
export function aimPlayground(manifest, checkpoint) {
  if (target.manifest === (manifest?.name ?? "") && target.checkpoint === checkpoint) return;
  drafts.set(target.checkpoint, snapshot.value);
  target = { manifest: manifest?.name ?? "", checkpoint };
  const offered = Object.entries(samples[checkpoint] ?? {}).map(([title, sample]) => ({ title, text: JSON.stringify(sample, null, 2) }));
  const buttons = offered.map(({ title, text }) => make("button", { onclick: () => (snapshot.value = text) }, title));
  find("#samples", HTMLElement).replaceChildren(...buttons);
  find("#asking", HTMLElement).textContent = `${target.manifest} / ${checkpoint}`;
  snapshot.value = drafts.get(checkpoint) ?? offered[0]?.text ?? "";
  forget();
}

/** Clears the answer, which was to another question, and any that is on its way. */
function forget() {
  showAnswer(undefined);
  return ++asked;
}

/** @param {HTMLTextAreaElement} editor */
function json(editor) {
  try {
    JSON.parse(editor.value);
    return editor.value;
  } catch (cause) {
    throw new Error(`${editor.ariaLabel}: this is not JSON. ${cause}`, { cause });
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const turn = forget();
  try {
    const answer = await api.explain({ ...target, snapshot: json(snapshot), annotations: json(annotations) });
    if (turn === asked) showAnswer(answer);
  } catch (error) {
    if (turn === asked) showProblem(error instanceof Error ? error.message : String(error));
  }
});
form.addEventListener("input", forget);
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
