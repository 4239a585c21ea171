import type { Client, Request } from "./client.js";
import { denied, isUnbound, notJson, permits, type Result } from "./result.js";
import { buildRequest, subjectOf, type Checkpoint, type Host, type Shapes } from "./snapshot.js";
import { applyTransform } from "./transform.js";

/** `true` if the host itself vouches for the action, or a grant from `acsd approve`. Anything else refuses. */
export type Approval = boolean | { grant: string };

export interface GuardOptions extends Host {
  /** Asked about an escalation, for as long as it takes. Without it, an escalation blocks. */
  approve?: (escalation: Result, checkpoint: Checkpoint) => Approval | Promise<Approval>;
  /** Sees every result, warnings and labels included. */
  observe?: (result: Result, checkpoint: Checkpoint) => void;
  /** Saves the question after a tool has run, for a manifest that does not bind `post_tool_call`. */
  beforeOnly?: boolean;
}

export interface ToolCall<Args> {
  name: string;
  args: Args;
  id?: string;
}

/** An action must not go ahead. The message is meant for the model. */
export class Blocked extends Error {
  override readonly name = "Blocked";
  // An escalation holds the whole snapshot, which would be printed with the error if it were a property.
  readonly #result: Result;

  constructor(
    readonly checkpoint: Checkpoint,
    result: Result,
  ) {
    const { decision, reason, message } = result.verdict;
    let lead = decision === "escalate" ? "blocked until a person approves" : "blocked by policy";
    if (checkpoint === "post_tool_call")
      lead = "the tool ran, so do not call it again, but its result is withheld by policy";
    super([lead, reason, message].filter(Boolean).join(": "), { cause: result.error });
    this.#result = result;
  }

  /** A deny, or an escalation that nobody approved. */
  get result(): Result {
    return this.#result;
  }

  /** Whether the tool had already run, so that calling it again would repeat its effects. */
  get ran(): boolean {
    return this.checkpoint === "post_tool_call";
  }
}

/** How a request ended: with a subject to go on with, or not. */
export type Outcome = { result: Result } & ({ proceed: true; subject: unknown } | { proceed: false });

/** Enforces verdicts. */
export class Guard {
  constructor(
    readonly client: Client,
    readonly options: GuardOptions = {},
  ) {}

  /** Returns a guard with some options changed, such as the session or the caller. */
  with(options: GuardOptions): Guard {
    return new Guard(this.client, { ...this.options, ...options });
  }

  /** Returns the request for a step, with an envelope stamped with the present time. Keep it for `Client.resume`. */
  request<C extends Checkpoint>(checkpoint: C, members: Shapes[C]): Request {
    return buildRequest(this.options, checkpoint, members);
  }

  /** Enforces the verdict on one step. It returns the subject, transformed if the policy says so, or throws Blocked. */
  async check<C extends Checkpoint>(checkpoint: C, members: Shapes[C]): Promise<unknown> {
    const outcome = await this.settle(this.request(checkpoint, members));
    if (!outcome.proceed) throw new Blocked(checkpoint, outcome.result);
    return outcome.subject;
  }

  /** Checks a call, runs the tool at most once, and checks what comes back. */
  async run<Args, Out>(call: ToolCall<Args>, tool: (args: Args) => Out | Promise<Out>): Promise<Out> {
    // An approval can take minutes. Copying first means that what runs is what was judged.
    const proposed = { name: call.name, id: call.id, args: copy(call.args ?? {}) };
    const allowed = { ...proposed, args: await this.check("pre_tool_call", { tool_call: proposed }) };
    const args = copy(allowed.args) as Args;
    let output: Out;
    try {
      output = await tool(args);
    } catch (failure) {
      // The text of the tool's own error reaches the model too.
      const report = { error: failure instanceof Error ? failure.message : String(failure) };
      const checked = await this.#checkResult(allowed, report);
      throw checked === report ? failure : new Error(JSON.stringify(checked));
    }
    return (await this.#checkResult(allowed, output)) as Out;
  }

  /** Guards a function whose first parameter is the tool's arguments. The guarded function throws Blocked. */
  wrap<Args, Rest extends unknown[], Out>(
    name: string,
    tool: (args: Args, ...rest: Rest) => Out | Promise<Out>,
  ): (args: Args, ...rest: Rest) => Promise<Out> {
    return (args, ...rest) => this.run({ name, args }, (allowed) => tool(allowed, ...rest));
  }

  /**
   * Like `wrap`, for an agent framework: a refusal is returned as text for the model.
   * Frameworks retry a tool that throws, or tell the model to, and that could run it twice.
   */
  tool<Args, Rest extends unknown[], Out>(
    name: string,
    tool: (args: Args, ...rest: Rest) => Out | Promise<Out>,
  ): (args: Args, ...rest: Rest) => Promise<Out | string> {
    const guarded = this.wrap(name, tool);
    return (args, ...rest) =>
      guarded(args, ...rest).catch((error: unknown) => {
        if (error instanceof Blocked) return error.message;
        throw error;
      });
  }

  /** Decides a request, sees any escalation through, and applies any transform. */
  async settle(request: Request): Promise<Outcome> {
    let result = this.#observed(request, await this.client.decide(request));
    try {
      const approval =
        result.verdict.decision === "escalate" && (await this.options.approve?.(result, request.checkpoint));
      if (approval === true) return { result, proceed: true, subject: subjectOf(request) };
      if (approval && typeof approval.grant === "string") {
        result = this.#observed(request, await this.client.resume(request, approval.grant));
      }
    } catch (error) {
      return { result: denied("approval_resolver_failed", "the request for approval failed", error), proceed: false };
    }
    if (permits(result)) return { result, proceed: true, subject: subjectOf(request) };
    if (result.verdict.decision !== "transform") return { result, proceed: false };
    try {
      return { result, proceed: true, subject: applyTransform(request, result) };
    } catch (error) {
      return { result: denied("transform_invalid", (error as Error).message, error), proceed: false };
    }
  }

  #observed(request: Request, result: Result): Result {
    try {
      this.options.observe?.(result, request.checkpoint);
    } catch (error) {
      // Were it thrown, a call that has run would look as if it had failed.
      process.emitWarning(`the guard's observe callback failed: ${String(error)}`);
    }
    return result;
  }

  /**
   * Passes a result for which the manifest has no policy. To report such a call as blocked,
   * after the manifest allowed it and it ran, would only get it run again.
   */
  async #checkResult(call: ToolCall<unknown>, output: unknown): Promise<unknown> {
    if (this.options.beforeOnly) return output;
    const outcome = await this.settle(this.request("post_tool_call", { tool_call: call, tool_result: output }));
    if (!outcome.proceed && !isUnbound(outcome.result)) throw new Blocked("post_tool_call", outcome.result);
    return outcome.proceed && outcome.result.verdict.decision === "transform" ? outcome.subject : output;
  }
}

function copy(args: unknown): unknown {
  try {
    return structuredClone(args);
  } catch (error) {
    throw new Blocked("pre_tool_call", notJson(error));
  }
}
