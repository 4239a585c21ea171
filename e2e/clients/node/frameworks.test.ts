import assert from "node:assert/strict";
import { test } from "node:test";

import * as openai from "@openai/agents";
import * as langchain from "langchain";

import { description, langChainLoop, name, openAiLoop, schema } from "./loops.js";
import { everyScenario, guardFor } from "./scenarios.js";

everyScenario("@openai/agents", (guard, saveNote, text) =>
  openAiLoop(openai.tool({ name, description, parameters: schema, execute: guard.tool(name, saveNote) }), text),
);

everyScenario("LangChain, set to retry tools", (guard, saveNote, text) =>
  langChainLoop(langchain.tool(guard.tool(name, saveNote), { name, description, schema }), text, 2),
);

test("a batch confines a failure to its item", async () => {
  const guard = guardFor({});
  const calls = [
    { name, args: { text: "hello" } },
    { name: "wipe", args: {} },
    { name, args: { text: "SECRET" } },
  ];
  const results = await guard.client.batch(calls.map((call) => guard.request("pre_tool_call", { tool_call: call })));
  assert.deepEqual(
    results.map((result) => result.verdict.decision),
    ["allow", "deny", "transform"],
  );
});

test("the manifests are listed", async () => {
  const manifests = await guardFor({}).client.manifests();
  assert.deepEqual(manifests.find((manifest) => manifest.name === "default")?.tools, [name]);
});
