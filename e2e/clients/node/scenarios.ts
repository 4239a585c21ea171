import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";

import { Client, Guard, type Approval, type GuardOptions, type Result } from "acsd-client";

export interface Scenario {
  name: string;
  text: string;
  manifest?: string;
  approver?: "host" | "desk" | "stranger";
  reply?: string;
  token?: string;
  server?: string;
  trust?: boolean;
  decisions: string;
  saved: string[];
  told: string;
}

export type SaveNote = (args: { text: string }) => string;

export const env = (name: string): string =>
  process.env[name] ?? assert.fail(`${name} is not set; use e2e/clients/run`);

export function guardFor(
  { manifest, token, server = "LIVE", trust }: Partial<Scenario>,
  options: GuardOptions = {},
): Guard {
  const url = env(`${server}_URL`);
  const tls = trust ? { ca: readFileSync(`${env("WORK")}/tls.crt`) } : undefined;
  const client = new Client({ url, tls, token: token ?? env("LIVE_TOKEN"), manifest, timeoutMs: 30_000 });
  return new Guard(client, { tenant: "acme", ...options });
}

export function sign(key: string, escalation: Result): Approval {
  const args = ["approve", "--key", `${env("WORK")}/${key}.key`, "--yes", "-"];
  return { grant: execFileSync(env("ACSD_BIN"), args, { input: escalation.raw, encoding: "utf8", stdio: "pipe" }) };
}

/** Runs every scenario through a loop that calls save_note with the text, and returns what the model is told. */
export function everyScenario(
  name: string,
  loop: (guard: Guard, saveNote: SaveNote, text: string) => Promise<unknown>,
): void {
  describe(name, () => {
    for (const s of JSON.parse(readFileSync(new URL("../scenarios.json", import.meta.url), "utf8")) as Scenario[]) {
      test(s.name, async () => {
        const saved: string[] = [];
        const decisions: string[] = [];
        const guard = guardFor(s, {
          observe: (result) => decisions.push(result.verdict.decision),
          approve: s.approver && ((escalation) => s.approver === "host" || sign(String(s.approver), escalation)),
        });
        const saveNote: SaveNote = ({ text }) => {
          saved.push(text);
          return s.reply ?? "saved";
        };
        const told = JSON.stringify(await loop(guard, saveNote, s.text));
        assert.deepEqual({ saved, decisions: decisions.join(" ") }, { saved: s.saved, decisions: s.decisions });
        assert.ok(told.includes(s.told) && !told.includes("SECRET"), told);
      });
    }
  });
}
