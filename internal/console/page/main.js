// Keeps the panels current, and asks for a token when the server wants one.
import * as api from "./api.js";
import { abbreviated, chosen, find } from "./dom.js";
import { noteCounts, showFlow } from "./flow.js";
import { showManifests } from "./manifests.js";
import { aimPlayground } from "./playground.js";
import { showRecent } from "./recent.js";

const refreshEvery = 2000;

const main = find("main", HTMLElement);
const signIn = find("#sign-in", HTMLFormElement);
const token = find("#token", HTMLInputElement);
const connection = find("#connection", HTMLElement);
const pause = find("#pause", HTMLButtonElement);

/** @type {api.Manifest[]} */
let manifests = [];
/** @type {api.Recorded[]} */
let recent = [];

function show() {
  const manifest = manifests.find((m) => m.name === chosen("manifest"));
  showFlow(manifest);
  showRecent(recent);
  aimPlayground(manifest, chosen("checkpoint") ?? "");
}

/** @param {string} tone @param {string} text */
function say(tone, text) {
  connection.className = tone;
  if (connection.textContent !== text) connection.textContent = text; // or a screen reader says it again
}

async function refresh() {
  try {
    const [loaded, activity] = await Promise.all([api.manifests(), api.activity()]);
    manifests = loaded.manifests;
    recent = activity.recent;
    find("#revision", HTMLElement).textContent = abbreviated(loaded.revision);
    noteCounts(activity.counts);
    showManifests(manifests);
    show();
    const arrived = !signIn.hidden;
    [main.hidden, signIn.hidden] = [false, true];
    if (arrived) pause.focus();
    say("allow", "Live");
  } catch (error) {
    if (!(error instanceof api.Refusal && error.unwelcome)) return say("deny", "The server does not answer");
    find("#sign-in-problem", HTMLElement).textContent = token.value && error.message;
    [main.hidden, signIn.hidden] = [true, false];
    token.select();
    say("warn", "Signed out");
  }
}

signIn.addEventListener("submit", async (event) => {
  event.preventDefault();
  api.useToken(token.value);
  await refresh();
  if (signIn.hidden) signIn.reset();
});
pause.addEventListener("click", () => (pause.ariaPressed = String(pause.ariaPressed !== "true")));
main.addEventListener("change", show);

for (;;) {
  if (pause.ariaPressed === "true") say("warn", "Paused");
  else if (signIn.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, refreshEvery));
}
