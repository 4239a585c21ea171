import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, permits, type Request } from "../src/index.js";
import { ALLOW, cases, DENY, serve, verdict } from "./server.js";

const request: Request = { checkpoint: "input", snapshot: { input: "héllo" } };

for (const c of cases<{ name: string; status: number; body: string; decision: string; nonsense: boolean }>(
  "answers.json",
)) {
  test(`the answer is ${c.name}`, async (t) => {
    let requests = 0;
    const url = await serve(t, (response) => {
      requests++;
      response.writeHead(c.status, { location: "/elsewhere" }).end(c.body);
    });
    const result = await new Client({ url }).decide(request);
    assert.deepEqual([result.verdict.decision, Boolean(result.error), requests], [c.decision, c.nonsense, 1]);
  });
}

test("a request carries the prefix, token, manifest and grant", async (t) => {
  let seen: unknown;
  const url = await serve(t, (response, { url, headers }, body) => {
    seen = [url?.split("?")[0], headers.authorization, JSON.parse(body)];
    response.setHeader("ACS-Decision-Id", "d1").end(ALLOW);
  });
  const result = await new Client({ url: `${url}/acs/`, token: "secret\r\n", manifest: "support" }).resume(
    request,
    "g\n",
  );
  const body = { intervention_point: "input", snapshot: request.snapshot, manifest: "support", grant: "g" };
  assert.deepEqual(seen, ["/acs/v1/checkpoints/input/resume", "Bearer secret", body]);
  assert.deepEqual([result.decisionId, result.raw], ["d1", ALLOW]);
});

test("bad options are refused without quoting them", () => {
  for (const url of ["localhost:8484", "unix:", "http://", "http://user:secret@localhost", "http://localhost?x"]) {
    assert.throws(() => new Client({ url }), /the URL of acsd must be/);
  }
  assert.throws(() => new Client({ token: "secret\r\nX: y" }), /one word/);
});

test("what JSON would hide is denied unsent", async (t) => {
  const client = new Client({ url: await serve(t, (response) => response.end(ALLOW)) });
  const cycle: unknown[] = [];
  cycle.push(cycle);
  for (const input of [NaN, Infinity, 1n, new Map([[1, 2]]), new Set([1]), new ReadableStream(), cycle]) {
    const result = await client.decide({ checkpoint: "input", snapshot: { input } });
    assert.equal(result.verdict.reason, "runtime_error:request_invalid");
  }
  assert.ok(permits(await client.decide({ checkpoint: "input", snapshot: { input: new Date() } })));
});

test("the timeout covers an answer that drips", async (t) => {
  const url = await serve(t, (response) => {
    response.write(ALLOW);
    const drip = setInterval(() => response.write(" "), 5);
    response.on("close", () => {
      clearInterval(drip);
    });
  });
  const result = await new Client({ url, timeoutMs: 50 }).decide(request);
  assert.match(`${result.verdict.decision} ${String(result.error)}`, /^deny .*within 50 ms/);
});

test("an answer that is cut short is a deny", async (t) => {
  const url = await serve(t, (response) =>
    response.writeHead(200, { "content-length": 99 }).write(ALLOW, () => response.destroy()),
  );
  assert.equal((await new Client({ url }).decide(request)).verdict.decision, "deny");
});

test("a connection is kept, and retried only when it has gone stale", async (t) => {
  const ports: (number | undefined)[] = [];
  const url = await serve(t, (response, { socket }) =>
    [1, 3].includes(ports.push(socket.remotePort)) ? socket.destroy() : response.end(ALLOW),
  );
  const client = new Client({ url });
  const results = [await client.decide(request), await client.decide(request), await client.decide(request)];
  assert.deepEqual(results.map(permits), [false, true, true]);
  assert.deepEqual([ports.length, ports[1] === ports[2]], [4, true]);
});

test("a batch has one result for each request", async (t) => {
  const bare = verdict("transform");
  for (const [status, body, want] of [
    [200, `{"results":[${ALLOW},${bare}]}`, "allow,transform"],
    [200, `{"results":[${bare},${ALLOW}]}`, "deny,allow"],
    [200, `{"results":[${ALLOW}]}`, "deny,deny"],
    [200, ALLOW, "deny,deny"],
    [500, `{"results":[${ALLOW},${ALLOW}]}`, "deny,deny"],
    [413, DENY, "deny,deny"],
  ] as const) {
    const client = new Client({ url: await serve(t, (response) => response.writeHead(status).end(body)) });
    const results = await client.batch([request, { ...request, mode: "evaluate_only" }]);
    assert.equal(results.map((result) => result.verdict.decision).join(), want);
  }
});
