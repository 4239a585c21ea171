import type { Request } from "./client.js";
import { isObject } from "./json.js";

interface Call {
  name: string;
  args: unknown;
  id?: string;
}

/** The snapshot of each checkpoint, as the official ACS SDKs shape it. */
export interface Shapes {
  agent_startup: { agent: unknown };
  input: { input: unknown };
  pre_model_call: { model_request: unknown };
  post_model_call: { model_request: unknown; model_response: unknown };
  pre_tool_call: { tool_call: Call };
  post_tool_call: { tool_call: Call; tool_result: unknown };
  output: { input: unknown; output: unknown };
  agent_shutdown: { summary: unknown };
}

export type Checkpoint = keyof Shapes;

/** Where each snapshot holds its subject: the one value that the host is about to use, and a transform may change. */
export const SUBJECTS: Record<Checkpoint, readonly string[]> = {
  agent_startup: ["agent"],
  input: ["input"],
  pre_model_call: ["model_request"],
  post_model_call: ["model_response"],
  pre_tool_call: ["tool_call", "args"],
  post_tool_call: ["tool_result"],
  output: ["output"],
  agent_shutdown: ["summary"],
};

/** What the program around an agent knows and the model cannot choose. */
export interface Host {
  /** These three become `envelope.agent.id` and so on. */
  agent?: string;
  session?: string;
  tenant?: string;
  /** Becomes `envelope.budgets`. */
  budgets?: Record<string, number>;
  /** Further members of the snapshot, such as the caller. */
  facts?: Record<string, unknown>;
  /** The outputs of the annotators that the host runs, by name. */
  annotations?: Record<string, unknown>;
}

export function buildRequest(host: Host, checkpoint: Checkpoint, members: Record<string, unknown>): Request {
  const named = (id?: string): object | undefined => (id ? { id } : undefined);
  const envelope = {
    agent: named(host.agent),
    session: named(host.session),
    tenant: named(host.tenant),
    budgets: host.budgets,
    intervention_point: checkpoint,
    timestamp: new Date().toISOString(),
    ...(isObject(members.envelope) ? members.envelope : {}),
  };
  const snapshot: Record<string, unknown> = { ...host.facts, ...members, envelope };
  // JSON has no undefined, and a tool that returns nothing has still returned.
  if (checkpoint === "post_tool_call") snapshot.tool_result ??= null;
  return { checkpoint, snapshot, annotations: host.annotations };
}

export function subjectOf({ checkpoint, snapshot }: Request): unknown {
  return SUBJECTS[checkpoint].reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), snapshot);
}
