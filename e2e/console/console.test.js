import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { launch, serve, signIn } from "./rig.js";

let browser, server;
before(async () => ([browser, server] = await Promise.all([launch(), serve()])));
after(() => Promise.all([browser?.close(), server?.stop()]));

/** Opens the console, and fails the test if it throws or asks any other origin for anything. */
async function open(t, { on = server, token = on.operator, ...options } = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(on.url) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${on.url}/console`);
  if (token) await signIn(page, token);
  return page;
}

const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
const pick = (page, name) => page.getByRole("radio", { name, exact: true }).check();

async function decide(page, checkpoint, snapshot) {
  await pick(page, checkpoint);
  await page.getByLabel("Snapshot").fill(snapshot);
  await page.getByRole("button", { name: "Decide" }).click();
}

test("the samples give all five verdicts, each with the rules behind it", async (t) => {
  const page = await open(t);
  for (const [checkpoint, sample, decision, reason] of [
    ["pre_tool_call", "Read the status", "allow", ""],
    ["pre_tool_call", "Force a push", "escalate", "irreversible_command"],
    ["pre_tool_call", "Wipe the disk", "deny", "destructive_command"],
    ["post_tool_call", "Planted instructions", "warn", "injection_suspected"],
    ["post_tool_call", "A card number", "transform", ""],
  ]) {
    await pick(page, checkpoint);
    await page.getByRole("button", { name: sample }).click();
    await shows(page, `#answer .verdict:has(.${decision})`, reason);
    assert.match(await page.locator("#answer").innerText(), /\w+\.rego:\d+/);
  }
  const diff = await page.locator("#answer .change > *").allInnerTexts();
  assert.deepEqual(diff, ["$policy_target.paid_with", '- "4111 1111 1111 1111"', '+ "[REDACTED:card]"']);
});

test("markup in a snapshot stays text", async (t) => {
  const page = await open(t);
  const markup = "<script>alert(1)</script><img src=x onerror=alert(2)>";
  await decide(page, "post_tool_call", JSON.stringify({ tool_result: { [markup]: `${markup} 4111 1111 1111 1111` } }));
  await shows(page, "#answer .change code", markup);
  await shows(page, "#answer ins", `${markup} [REDACTED:card]`);
  assert.equal(await page.locator("main script, main img").count(), 0);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
});

test("the snapshot reaches the server as it was typed", async (t) => {
  const page = await open(t);
  await decide(page, "input", '{"input": 1, "input": 2}');
  await shows(page, "#answer .problem", /duplicate|twice/);
  await decide(page, "input", '{"input": ');
  await shows(page, "#answer .problem", "this is not JSON");
  await decide(page, "input", '{"input": {"id": 12345678901234567890123, "card": "4111 1111 1111 1111"}}');
  await shows(page, "#answer ins", "REDACTED");
  assert.equal(await page.locator("#answer .change").count(), 1);
});

test("live traffic shows as rates and as records without content", async (t) => {
  const page = await open(t);
  await shows(page, "#connection", "Live");
  const snapshot = { tool_call: { name: "bash", args: { command: "rm -rf / # planted-marker" } } };
  await server.decide("pre_tool_call", { snapshot });
  await server.decide("input", { snapshot: { input: "planted-marker" } });
  await server.decide("pre_tool_call", { snapshot, mode: "evaluate_only" });
  await shows(page, "#recent tr", /deny not enforced.*destructive_command.*agent-pool/);
  await shows(page, ".card:has([value=pre_tool_call]):has(.rate.deny)", "1 since start");
  await page.getByLabel("Hide allows").check();
  assert.equal(await page.locator("#recent tr").count(), 2);
  assert.doesNotMatch(await page.content(), /planted-marker/);
});

test("only a token that can operate gets in", async (t) => {
  const page = await open(t, { token: "acsd_wrong" });
  await shows(page, "#sign-in-problem", "unknown or has expired");
  await signIn(page, server.agent);
  await shows(page, "#sign-in-problem", "lacks the operate scope");
  assert.equal(await page.locator("main").isVisible(), false);
  await signIn(page, server.operator);
  await shows(page, "#manifests", "support");
});

test("a broken edit and a stopped server both show", async (t) => {
  const own = await serve({ tokens: false });
  t.after(own.stop);
  const page = await open(t, { on: own, token: "" });
  await shows(page, ".card:has([value=support])", "serving");
  appendFileSync(join(own.root, "support/policy/agent.rego"), "\nbroken if {\n");
  await shows(page, ".card:has([value=support])", /every request denies.*agent\.rego:\d+/);
  await shows(page, ".card:has([value=default])", "serving");
  await own.stop();
  await shows(page, "#connection", "does not answer");
});

test("the keyboard alone reaches a verdict", async (t) => {
  const page = await open(t);
  await shows(page, "#connection", "Live");
  for (const key of ["Tab", "Tab", "ArrowRight", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await shows(page, "#asking", "default / post_tool_call");
  await shows(page, "#answer .verdict", "injection_suspected");
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 1440],
  ["light", 380],
]) {
  test(`axe finds no fault in ${colorScheme} at ${width} pixels`, async (t) => {
    const page = await open(t, { colorScheme, viewport: { width, height: 900 } });
    await decide(page, "input", '{"input": "4111 1111 1111 1111"}');
    await shows(page, "#answer ins", "REDACTED");
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    assert.deepEqual(
      violations.map((v) => `${v.id}: ${v.nodes.map((node) => node.target)}`),
      [],
    );
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways");
  });
}
