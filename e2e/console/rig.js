// A real acsd with the default policy and a starter named support, and Chromium to look at it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const acsd = (...args) => execFileSync(process.env.ACSD_BIN, args, { encoding: "utf8", stdio: "pipe" }).trim();

export async function serve({ tokens = true } = {}) {
  const work = mkdtempSync(join(tmpdir(), "acsd-console-"));
  const root = join(work, "policies");
  cpSync("policies/default", root, { recursive: true });
  acsd("init", join(root, "support"));
  const mint = (name, can) => acsd("token", "--file", join(work, "tokens.yaml"), "--name", name, "--can", can);
  const [operator, agent] = [mint("on-call", "operate"), mint("agent-pool", "decide")];
  const flags = ["--listen", "127.0.0.1:0", "--policies", "policies", "--audit-log", "off", "--timeout", "20s", "--reload-grace", "0s"];
  if (tokens) flags.push("--tokens", join(work, "tokens.yaml"));
  const server = spawn(process.env.ACSD_BIN, ["serve", ...flags], { cwd: work, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  const url = await new Promise((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => line.includes('"serving"') && resolve(`http://${JSON.parse(line).address}`));
    exited.then(() => reject(new Error("acsd did not start")));
  });
  return {
    url,
    root,
    operator,
    agent,
    async decide(checkpoint, request) {
      const headers = { Authorization: `Bearer ${agent}` };
      const response = await fetch(`${url}/v1/checkpoints/${checkpoint}`, { method: "POST", headers, body: JSON.stringify(request) });
      return (await response.json()).verdict;
    },
    async stop() {
      server.kill();
      await exited;
      rmSync(work, { recursive: true, force: true });
    },
  };
}

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const offline = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args: ["--disable-gpu", ...offline] });
}

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}
