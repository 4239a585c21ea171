import http from "node:http";
import https from "node:https";
import type { SecureContextOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";

/** An answer can hold the server's largest snapshot four times. */
const MAX_ANSWER_BYTES = 128 << 20;

export interface TransportOptions {
  /** `http://HOST:PORT`, `https://HOST:PORT`, either with a path prefix, or `unix:PATH`. */
  url?: string;
  /** Sent as a bearer token. */
  token?: string;
  /** For a whole call, from dialling to the last byte. The default is 5000. */
  timeoutMs?: number;
  /** `ca` to trust a private authority; `cert` and `key` for a client certificate. */
  tls?: SecureContextOptions;
}

export interface Answer {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: string;
}

/** A pool of connections to one server. It follows no redirect and uses no proxy. */
export class Transport {
  readonly #agent: http.Agent;
  readonly #options: http.RequestOptions;
  readonly #prefix: string;
  readonly #timeoutMs: number;

  constructor({ url = "http://127.0.0.1:8484", token = "", timeoutMs = 5000, tls }: TransportOptions) {
    const socketPath = /^unix:(.+)/s.exec(url)?.[1];
    if (!socketPath && !(/^https?:\/\/[^@?#]+$/.test(url) && URL.canParse(url))) {
      throw new TypeError("the URL of acsd must be http://HOST:PORT, https://HOST:PORT or unix:PATH");
    }
    if (!/^[!-~]*$/.test(token.trim())) throw new TypeError("the token must be one word of printable ASCII");
    const headers: http.OutgoingHttpHeaders = { "content-type": "application/json" };
    if (token.trim()) headers.authorization = `Bearer ${token.trim()}`;

    const base = new URL(socketPath ? "http://localhost" : url);
    const { protocol, hostname, port } = urlToHttpOptions(base);
    const pool = { keepAlive: true, timeout: 60_000 };
    this.#agent = protocol === "https:" ? new https.Agent({ ...tls, ...pool }) : new http.Agent(pool);
    this.#options = { protocol, hostname, port, socketPath, headers, agent: this.#agent };
    this.#prefix = base.pathname.replace(/\/+$/, "");
    this.#timeoutMs = timeoutMs;
  }

  /** Posts the body, or gets the path if there is none. */
  exchange(path: string, body?: string): Promise<Answer> {
    const options = { ...this.#options, path: this.#prefix + path, method: body ? "POST" : "GET" };
    let request: http.ClientRequest | undefined;
    let timer: NodeJS.Timeout | undefined;
    return new Promise<Answer>((resolve, reject) => {
      const abandon = (why: string): void => {
        const error = new Error(why);
        reject(error);
        request?.destroy(error);
      };
      const send = (): void => {
        let answered = false;
        const attempt = http.request(options, (response) => {
          answered = true;
          read(response, abandon).then(resolve, reject);
        });
        attempt.on("error", (error: NodeJS.ErrnoException) => {
          // Deciding changes nothing, so it is safe to resend when a pooled connection has gone stale.
          if (attempt.reusedSocket && !answered && (error.code === "ECONNRESET" || error.code === "EPIPE")) send();
          else reject(error);
        });
        request = attempt.end(body && Buffer.from(body));
      };
      timer = setTimeout(abandon, this.#timeoutMs, `acsd did not answer within ${this.#timeoutMs} ms`);
      send();
    }).finally(() => {
      clearTimeout(timer);
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

function read(response: http.IncomingMessage, abandon: (why: string) => void): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.on("data", (chunk: Buffer) => {
      if ((size += chunk.length) > MAX_ANSWER_BYTES) abandon("the answer from acsd is too long");
      else chunks.push(chunk);
    });
    response.on("error", reject);
    response.on("end", () => {
      resolve({ status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks).toString() });
    });
  });
}
