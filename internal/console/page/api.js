// The routes that the console reads. api/openapi.yaml describes them.

/**
 * @typedef {{name: string, revision: string, status: string, error?: string, checkpoints: string[], tools?: string[]}} Manifest
 * @typedef {{manifest: string, checkpoint: string, decision: string, mode: string, count: number}} Count
 * @typedef {{time: string, id: string, manifest: string, checkpoint: string, mode: string, decision: string,
 *   reason?: string, caller?: string, duration_us: number}} Recorded
 * @typedef {{decision: string, reason?: string, message?: string}} Verdict
 * @typedef {{verdict: Verdict, transformed_policy_target?: unknown, policy_input?: {policy_target: {value: unknown}}}} Result
 * @typedef {{file: string, line: number}} Place
 * @typedef {{lines: string[], fired: (Place & {rule: string, value: string})[], prints: (Place & {text: string})[],
 *   near_misses: (Place & {rule: string, expression: string, values: string[]})[]}} Explanation
 */

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string | undefined} message */
  constructor(status, message) {
    super(message ?? `the server answered ${status}`);
    this.unwelcome = status === 401 || status === 403;
  }
}

let token = "";

/** @param {string} given */
export function useToken(given) {
  token = given.trim();
}

/**
 * @param {string} path relative, so that the console works behind a proxy's prefix
 * @param {RequestInit} request
 * @param {Parameters<typeof JSON.parse>[1]} [revive]
 */
async function ask(path, request, revive) {
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`../v1/${path}`, { ...request, headers, signal: AbortSignal.timeout(30_000) });
  const answer = JSON.parse(await response.text(), revive);
  if (!response.ok) throw new Refusal(response.status, answer.verdict?.message);
  return answer;
}

/** @returns {Promise<{revision: string, manifests: Manifest[]}>} */
export const manifests = () => ask("manifests", {});

/** @returns {Promise<{counts: Count[], recent: Recorded[]}>} */
export const activity = () => ask("activity", {});

/**
 * Sends the snapshot as it was typed, since JavaScript would round its numbers and drop a duplicate key.
 * @param {{manifest: string, checkpoint: string, snapshot: string, annotations: string}} question
 * @returns {Promise<{result: Result, explanation: Explanation}>}
 */
export function explain({ manifest, checkpoint, snapshot, annotations }) {
  const body = `{"manifest":${JSON.stringify(manifest)},"annotations":${annotations},"snapshot":${snapshot}}`;
  return ask(`checkpoints/${checkpoint}/explain`, { method: "POST", body }, keepDigits);
}

/** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
function keepDigits(_, value, context) {
  const respelled = typeof value === "number" && context && String(value) !== context.source;
  return respelled ? /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON).rawJSON(context.source) : value;
}
