import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { inspect } from "node:util";

import { Blocked, type Approval, type Json } from "../src/index.js";
import { ALLOW, cases, DENY, ESCALATE, scripted, transform, UNBOUND } from "./server.js";

const WITHHELD = "the tool ran, so do not call it again, but its result is withheld by policy: ";
const WAITING = "blocked until a person approves";
const grant = { grant: "g" };

const runs: Record<string, { answers: string[]; approval?: unknown; fails?: true; runs: number; want: string }> = {
  allow: { answers: [ALLOW, ALLOW], runs: 1, want: "done" },
  deny: { answers: [DENY], runs: 0, want: "blocked by policy: no" },
  refused: { answers: [ESCALATE], approval: false, runs: 0, want: WAITING },
  "a truthy refusal": { answers: [ESCALATE], approval: "no", runs: 0, want: WAITING },
  "approved twice": { answers: [ESCALATE, ESCALATE], approval: true, runs: 1, want: "done" },
  granted: { answers: [ESCALATE, ALLOW, ALLOW], approval: grant, runs: 1, want: "done" },
  "a bad grant": { answers: [ESCALATE, DENY], approval: grant, runs: 0, want: "blocked by policy: no" },
  "escalated again": { answers: [ESCALATE, ESCALATE], approval: grant, runs: 0, want: WAITING },
  "result denied": { answers: [ALLOW, DENY], runs: 1, want: `${WITHHELD}no` },
  "result unanswered": {
    answers: [ALLOW],
    runs: 1,
    want: `${WITHHELD}runtime_error:policy_invocation_failed: acsd gave no verdict`,
  },
  "result masked": { answers: [ALLOW, transform("$.tool_result", "done", "***")], runs: 1, want: "***" },
  "no policy after": { answers: [ALLOW, UNBOUND], runs: 1, want: "done" },
  "no policy before": {
    answers: [UNBOUND],
    runs: 0,
    want: "blocked by policy: runtime_error:intervention_point_unknown",
  },
  "error passed": { answers: [ALLOW, ALLOW], fails: true, runs: 1, want: "RangeError: secret" },
  "error denied": { answers: [ALLOW, DENY], fails: true, runs: 1, want: `${WITHHELD}no` },
  "error masked": {
    answers: [ALLOW, transform("$.tool_result.error", "secret", "*")],
    fails: true,
    runs: 1,
    want: 'Error: {"error":"*"}',
  },
};

for (const [name, c] of Object.entries(runs)) {
  test(`a tool call: ${name}`, async (t) => {
    const [guard] = await scripted(t, c.answers, { approve: () => c.approval as Approval });
    const send = t.mock.fn(() => (c.fails ? Promise.reject(new RangeError("secret")) : "done"));
    assert.equal(await guard.tool("send", send)({}).catch(String), c.want);
    assert.equal(send.mock.callCount(), c.runs);
  });
}

for (const c of cases<{ name: string; target: string; args: Json; before: Json; after: Json; want: Json }>(
  "transforms.json",
)) {
  test(`a transform ${c.name}`, async (t) => {
    const [guard] = await scripted(t, [transform(c.target, c.before, c.after)], { beforeOnly: true });
    const ran = guard.run({ name: "send", args: c.args }, (args) => args);
    if (c.want === null) await assert.rejects(ran, /^Blocked: blocked by policy: runtime_error:transform_invalid/);
    else assert.deepEqual(await ran, c.want);
  });
}

test("what runs is what was judged, and a resume repeats the snapshot", async (t) => {
  const args = { amount: 1 };
  const approve = (): Approval => {
    args.amount = 9;
    return grant;
  };
  const [guard, snapshots] = await scripted(t, [ESCALATE, ALLOW, ALLOW], {
    approve,
    facts: { caller: "ada", tool_call: "forged" },
  });
  assert.equal(
    await guard.with({ tenant: "acme" }).run({ name: "refund", args, id: "c1" }, (given) => given.amount++),
    1,
  );
  const [asked, resumed, after] = snapshots;
  assert.deepEqual(asked, resumed);
  assert.match(
    JSON.stringify(asked?.envelope),
    /^{"tenant":{"id":"acme"},"intervention_point":"pre_tool_call","timestamp":".{23}Z"}$/,
  );
  assert.deepEqual([after?.caller, after?.tool_call], ["ada", { name: "refund", args: { amount: 1 }, id: "c1" }]);
});

test("a tool that returns nothing has the result null", async (t) => {
  const [guard, snapshots] = await scripted(t, [ALLOW, ALLOW]);
  assert.equal(await guard.wrap("send", (): unknown => undefined)({}), undefined);
  assert.equal(snapshots[1]?.tool_result, null);
});

test("an approver that fails blocks", async (t) => {
  const cause = new Error("pager is down");
  const [guard] = await scripted(t, [ESCALATE], { approve: () => Promise.reject(cause) });
  await assert.rejects(
    guard.check("input", { input: "hello" }),
    (error) => error instanceof Blocked && error.cause === cause && !error.ran,
  );
});

test("a result that JSON would hide is withheld", async (t) => {
  const iterable = { [Symbol.iterator]: () => ["secret"].values() };
  for (const hidden of [Readable.from(["secret"]), Buffer.from("secret"), { body: iterable }]) {
    const [guard] = await scripted(t, [ALLOW, ALLOW]);
    await assert.rejects(guard.wrap("read", () => hidden)({}), /withheld by policy: runtime_error:request_invalid/);
  }
  const [guard] = await scripted(t, [ALLOW, ALLOW]);
  const plain = { at: new Date(0), lines: ["a", null] };
  assert.equal(await guard.wrap("read", () => plain)({}), plain);
});

test("a refusal that is logged does not show what it withholds", async (t) => {
  const escalation = { verdict: { decision: "escalate" }, policy_input: { snapshot: { tool_result: "hunter2" } } };
  const [guard] = await scripted(t, [ALLOW, JSON.stringify(escalation)]);
  const blocked = await guard.run({ name: "read", args: {} }, () => "hunter2").catch((error: unknown) => error);
  assert.ok(blocked instanceof Blocked);
  assert.match(JSON.stringify(blocked.result), /hunter2/);
  assert.doesNotMatch(inspect(blocked, { depth: null }) + JSON.stringify(blocked), /hunter2/);
});
