import { createHash } from "node:crypto";

import type { Request } from "./client.js";
import type { Guard } from "./guard.js";
import { isObject, type Json } from "./json.js";
import { denied, isUnbound, type Result, type Verdict } from "./result.js";
import { buildRequest, type Checkpoint } from "./snapshot.js";

export interface RuntimeClientOptions {
  /**
   * Set it on a client that serves only the SDK's LangChain tool adapter, which passes LangChain's whole tool call
   * as the arguments. Elsewhere a model could forge that shape to hide its real arguments, so it is denied.
   */
  langchain?: boolean;
}

interface SdkRequest {
  interventionPoint: Checkpoint;
  snapshot: Json;
  mode?: Request["mode"];
}

interface SdkResult {
  verdict: Omit<Verdict, "evidence"> & {
    evidence?: { artefact?: string; verificationPointers?: Record<string, string> };
  };
  transformedPolicyTarget?: Json;
  transformedPolicyTargetApplied?: boolean;
  policyInput?: Json;
  inputIdentity?: string;
  enforcedIdentity?: string;
  actionIdentity?: string;
}

/** Puts acsd behind the official SDK, without importing it: `new AgentControl(new RuntimeClient(guard))`. */
export class RuntimeClient {
  constructor(
    private readonly guard: Guard,
    private readonly options: RuntimeClientOptions = {},
  ) {}

  async evaluateInterventionPoint({ interventionPoint: checkpoint, snapshot, mode }: SdkRequest): Promise<SdkResult> {
    if (!isObject(snapshot)) return toSdk(denied("request_invalid", "the snapshot must be an object"));
    const unwrapped = unwrapLangChain(checkpoint, snapshot);
    if (unwrapped && !this.options.langchain) {
      return toSdk(denied("request_invalid", "the arguments are a LangChain tool call; see the langchain option"));
    }
    const request = { ...buildRequest(this.guard.options, checkpoint, unwrapped?.snapshot ?? snapshot), mode };
    if (mode === "evaluate_only") return toSdk(await this.guard.client.decide(request));
    const after = checkpoint === "post_tool_call";
    if (after && this.guard.options.beforeOnly) return { verdict: { decision: "allow" } };

    const outcome = await this.guard.settle(request);
    const result = toSdk(outcome.result);
    if (!outcome.proceed) return after && isUnbound(outcome.result) ? { verdict: { decision: "allow" } } : result;
    if (result.verdict.decision === "escalate") return { ...result, verdict: { ...result.verdict, decision: "allow" } };
    if (result.verdict.decision !== "transform") return result;

    // Given a policy input, the SDK splices the target in by itself, and misplaces it within tool arguments.
    const subject = (unwrapped ? unwrapped.rewrap(outcome.subject) : outcome.subject) as Json;
    return {
      ...result,
      policyInput: undefined,
      transformedPolicyTarget: subject,
      transformedPolicyTargetApplied: true,
    };
  }
}

function toSdk({ verdict, policyInput, inputIdentity, enforcedIdentity }: Result): SdkResult {
  const evidence = verdict.evidence && {
    artefact: verdict.evidence.artefact,
    verificationPointers: verdict.evidence.verification_pointers,
  };
  // The SDK binds an approval by hashing the policy input as JavaScript spells it, where 1.0 is 1.
  const rehash = verdict.decision === "escalate" && policyInput !== undefined;
  const actionIdentity = rehash
    ? `sha256:${createHash("sha256").update(spell(policyInput)).digest("hex")}`
    : enforcedIdentity;
  return { verdict: { ...verdict, evidence }, policyInput, inputIdentity, enforcedIdentity, actionIdentity };
}

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${spell(value[key])}`).join()}}`;
}

interface Unwrapped {
  snapshot: Record<string, unknown>;
  rewrap: (subject: unknown) => unknown;
}

/** Takes the arguments out of a LangChain ToolCall and the content out of its ToolMessage, if the snapshot has them. */
function unwrapLangChain(checkpoint: Checkpoint, snapshot: Record<string, unknown>): Unwrapped | undefined {
  const { tool_call: call, tool_result: message } = snapshot;
  if (!isObject(call) || !isObject(call.args) || call.args.type !== "tool_call") return undefined;
  const inner = call.args;
  const plain = { ...snapshot, tool_call: { name: call.name, args: inner.args, id: inner.id ?? call.id } };
  if (checkpoint === "pre_tool_call") return { snapshot: plain, rewrap: (args) => ({ ...inner, args }) };
  if (!isObject(message) || !("tool_call_id" in message)) return { snapshot: plain, rewrap: (result) => result };

  const Message = message.constructor as new (fields: object) => unknown;
  const { tool_call_id, name, status, artifact, id } = message;
  const rewrap = (checked: unknown): unknown => {
    const content = typeof checked === "string" || Array.isArray(checked) ? checked : JSON.stringify(checked);
    return new Message({ content, tool_call_id, name, status, artifact, id });
  };
  return { snapshot: { ...plain, tool_result: message.content }, rewrap };
}
