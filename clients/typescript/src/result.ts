import { isObject, type Json } from "./json.js";
import type { Answer } from "./transport.js";

const DECISIONS = ["allow", "warn", "transform", "escalate", "deny"] as const;

export type Decision = (typeof DECISIONS)[number];

export interface Verdict {
  decision: Decision;
  reason?: string;
  message?: string;
  transform?: { path: string; value: Json };
  /** After a resume, `artefact` is `grant:ID`. */
  evidence?: { artefact?: string; verification_pointers?: Record<string, string> };
  result_labels?: string[];
}

export interface Result {
  verdict: Verdict;
  /** The new policy target, for a transform. */
  transformed?: Json;
  /** Present on escalate and transform. */
  policyInput?: Json;
  inputIdentity?: string;
  enforcedIdentity?: string;
  /** The envelope as the server sent it, which `acsd approve` reads. A result of a batch has none. */
  raw?: string;
  /** Names the audit record. */
  decisionId?: string;
  revision?: string;
  /** Why the client denied by itself, if it did. */
  error?: unknown;
}

interface Envelope {
  verdict: Verdict;
  transformed_policy_target?: Json;
  policy_input?: Json;
  input_identity?: string;
  enforced_identity?: string;
}

/** Whether the action may go ahead exactly as it was proposed. */
export function permits({ verdict }: Result): boolean {
  return verdict.decision === "allow" || verdict.decision === "warn";
}

/** Reads one envelope of an answer, and believes only what acsd could have said. */
export function readResult(answer: Answer, envelope: unknown, mode = "enforce"): Result {
  if (!isEnvelope(envelope)) return noVerdict(nonsense(answer, "a verdict"));
  const { verdict, transformed_policy_target: transformed } = envelope;
  if (answer.status !== 200 && verdict.decision !== "deny") {
    return noVerdict(nonsense(answer, "a deny, as that status requires"));
  }
  if (verdict.decision === "transform" && mode !== "evaluate_only" && transformed === undefined) {
    return noVerdict(nonsense(answer, "a transform with a target"));
  }
  return {
    verdict,
    transformed,
    policyInput: envelope.policy_input,
    inputIdentity: envelope.input_identity,
    enforcedIdentity: envelope.enforced_identity,
    decisionId: answer.headers["acs-decision-id"]?.toString(),
    revision: answer.headers["acs-policy-revision"]?.toString(),
  };
}

function isEnvelope(envelope: unknown): envelope is Envelope {
  if (!isObject(envelope) || !isObject(envelope.verdict)) return false;
  const { decision, reason, message } = envelope.verdict;
  return DECISIONS.some((known) => known === decision) && [reason, message].every((s) => typeof (s ?? "") === "string");
}

export function nonsense(answer: Answer, wanted: string): Error {
  return new Error(`the answer from acsd (status ${answer.status}) is not ${wanted}`);
}

export function denied(reason: string, message: string, error?: unknown): Result {
  return { verdict: { decision: "deny", reason: `runtime_error:${reason}`, message }, error };
}

/** The cause stays out of the message, which a model may read. */
export function noVerdict(cause: unknown): Result {
  return denied("policy_invocation_failed", "acsd gave no verdict", cause);
}

export function notJson(cause: unknown): Result {
  return denied("request_invalid", "the action cannot be written as JSON", cause);
}

/** Whether the manifest has no policy for the checkpoint that was asked. No policy can give this reason. */
export function isUnbound({ verdict }: Result): boolean {
  return verdict.reason === "runtime_error:intervention_point_unknown";
}
