import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { Client, Guard, type GuardOptions, type Json } from "../src/index.js";

export const verdict = (decision: string, reason?: string): string => JSON.stringify({ verdict: { decision, reason } });
export const [ALLOW, DENY, ESCALATE] = [verdict("allow"), verdict("deny", "no"), verdict("escalate")] as const;
export const UNBOUND = verdict("deny", "runtime_error:intervention_point_unknown");

export function transform(path: string, before: Json, after: Json): string {
  return JSON.stringify({
    verdict: { decision: "transform" },
    transformed_policy_target: after,
    policy_input: { policy_target: { path, value: before } },
  });
}

/** Reads a table that the clients of every language must pass. */
export function cases<Case>(name: string): Case[] {
  return JSON.parse(readFileSync(new URL(`../../../testdata/${name}`, import.meta.url), "utf8")) as Case[];
}

type Handler = (response: http.ServerResponse, request: http.IncomingMessage, body: string) => unknown;

export async function serve(t: TestContext, handler: Handler): Promise<string> {
  const server = http.createServer((request, response) => {
    void text(request).then((body) => handler(response, request, body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Returns a guard whose server gives each answer in turn, and the snapshots that it is sent. */
export async function scripted(
  t: TestContext,
  answers: string[],
  options?: GuardOptions,
): Promise<[Guard, Record<string, Json>[]]> {
  const snapshots: Record<string, Json>[] = [];
  const url = await serve(t, (response, _, body) => {
    response.end(answers[snapshots.length]);
    snapshots.push((JSON.parse(body) as { snapshot: Record<string, Json> }).snapshot);
  });
  return [new Guard(new Client({ url }), options), snapshots];
}
