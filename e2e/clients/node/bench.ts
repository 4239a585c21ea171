import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import http from "node:http";

import { env, guardFor } from "./scenarios.js";

const snapshot = JSON.parse(readFileSync(`${env("WORK")}/snapshot.json`, "utf8")) as Record<string, unknown>;
const { client } = guardFor({});
const url = `${env("LIVE_URL")}/v1/checkpoints/pre_tool_call`;
const options = { method: "POST", headers: { authorization: `Bearer ${env("LIVE_TOKEN")}` } };

const bare = (): Promise<{ verdict: { decision: string } }> =>
  new Promise((resolve) => {
    http
      .request(url, options, (response) =>
        response.on("data", (body: Buffer) => {
          resolve(JSON.parse(body.toString()) as never);
        }),
      )
      .end(JSON.stringify({ snapshot }));
  });

const ways = [bare, () => client.decide({ checkpoint: "pre_tool_call", snapshot })].map((call) => ({
  call,
  times: [] as number[],
}));
for (let round = 0; round < Number(env("ROUNDS")); round++) {
  for (const { call, times } of ways) {
    const start = performance.now();
    assert.equal((await call()).verdict.decision, "allow");
    times.push((performance.now() - start) * 1000);
  }
}
console.log("TypeScript", ...ways.map(({ times }) => times.sort((a, b) => a - b)[times.length >> 1]?.toFixed()));
