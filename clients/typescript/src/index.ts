export { Client, type ClientOptions, type Manifest, type Request } from "./client.js";
export { Blocked, Guard, type Approval, type GuardOptions, type ToolCall } from "./guard.js";
export type { Json } from "./json.js";
export { permits, type Decision, type Result, type Verdict } from "./result.js";
export { RuntimeClient, type RuntimeClientOptions } from "./sdk.js";
export type { Checkpoint, Host, Shapes } from "./snapshot.js";
