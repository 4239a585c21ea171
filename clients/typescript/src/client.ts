import { decode, encode, isObject } from "./json.js";
import { nonsense, notJson, noVerdict, readResult, type Result } from "./result.js";
import type { Checkpoint } from "./snapshot.js";
import { Transport, type Answer, type TransportOptions } from "./transport.js";

/** Only the policy input says where in the snapshot a transformed target belongs. */
const WITH_TARGET_PATH = "?policy_input=transform";

export interface ClientOptions extends TransportOptions {
  /** The name of a loaded manifest. The default is the server's. */
  manifest?: string;
}

/** Asks for one verdict. `Guard.request` builds one in the standard shape. */
export interface Request {
  checkpoint: Checkpoint;
  snapshot: Record<string, unknown>;
  mode?: "enforce" | "evaluate_only";
  /** The outputs of the annotators that the host runs, by name. */
  annotations?: Record<string, unknown>;
}

export interface Manifest {
  name: string;
  revision: string;
  version: string;
  status: "ok" | "stale" | "broken";
  error?: string;
  checkpoints: Checkpoint[];
  /** Absent if the catalog is not enforced. */
  tools?: string[];
}

/** Asks one server for verdicts. A server that is down, slow or talking nonsense gives a deny, never a rejection. */
export class Client {
  readonly #transport: Transport;
  readonly #manifest: string | undefined;

  constructor(options: ClientOptions = {}) {
    this.#transport = new Transport(options);
    this.#manifest = options.manifest;
  }

  decide(request: Request): Promise<Result> {
    return this.#ask(request, "");
  }

  /** Asks again with a grant from `acsd approve`. The snapshot must be the one that escalated, timestamp included. */
  resume(request: Request, grant: string): Promise<Result> {
    return this.#ask(request, "/resume", grant.trim());
  }

  /** Decides several requests under one revision of the policy, and returns one result for each, in order. */
  async batch(requests: readonly Request[]): Promise<Result[]> {
    if (requests.length === 0) return [];
    const all = (result: Result): Result[] => requests.map(() => result);
    const answer = await this.#post("/v1/batch", { requests: requests.map(wire) });
    if ("verdict" in answer) return all(answer);
    const body = decode(answer.body);
    if (answer.status !== 200) return all(readResult(answer, body));
    const results = isObject(body) ? body.results : undefined;
    if (!Array.isArray(results) || results.length !== requests.length) {
      return all(noVerdict(nonsense(answer, "one result for each request")));
    }
    return requests.map((request, i) => readResult(answer, results[i], request.mode));
  }

  /** Lists the manifests that the token may use. Unlike a decision, it rejects on failure. */
  async manifests(): Promise<Manifest[]> {
    const answer = await this.#transport.exchange("/v1/manifests");
    const body = decode(answer.body);
    if (answer.status === 200 && isObject(body) && Array.isArray(body.manifests)) return body.manifests as Manifest[];
    throw nonsense(answer, "a list of manifests");
  }

  /** Drops the connections. Idle ones do not keep the process alive, so this is optional. */
  close(): void {
    this.#transport.close();
  }

  async #ask(request: Request, route: string, grant?: string): Promise<Result> {
    const path = `/v1/checkpoints/${encodeURIComponent(request.checkpoint)}${route}`;
    const answer = await this.#post(path, { ...wire(request), grant });
    if ("verdict" in answer) return answer;
    const result = readResult(answer, decode(answer.body), request.mode);
    return result.error ? result : { ...result, raw: answer.body };
  }

  async #post(path: string, members: object): Promise<Answer | Result> {
    let body: string;
    try {
      body = encode({ ...members, manifest: this.#manifest });
    } catch (error) {
      return notJson(error);
    }
    return this.#transport.exchange(path + WITH_TARGET_PATH, body).catch(noVerdict);
  }
}

function wire({ checkpoint, snapshot, mode, annotations }: Request): object {
  return { intervention_point: checkpoint, snapshot, mode, annotations };
}
