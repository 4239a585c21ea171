import { isDeepStrictEqual } from "node:util";

import type { Request } from "./client.js";
import { decode, encode, isObject } from "./json.js";
import type { Result } from "./result.js";
import { subjectOf, SUBJECTS } from "./snapshot.js";

const OUTSIDE = "the transform changes a part of the snapshot that the host cannot change";
const NO_PLACE = "the transform does not say where it belongs";

/** A string selects a member and a number an element. */
type Path = readonly (string | number)[];

/**
 * Returns the request's subject as a transform leaves it. The manifest's policy target may be the subject, lie within
 * it, or hold it. A transform that changes anything else, such as the name of the tool, throws.
 */
export function applyTransform(request: Request, { policyInput, transformed }: Result): unknown {
  const target = isObject(policyInput) ? policyInput.policy_target : undefined;
  if (!isObject(target) || typeof target.path !== "string") throw new Error(NO_PLACE);
  const [path, at] = [parsePath(target.path), SUBJECTS[request.checkpoint]];
  if (at.some((key, i) => i < path.length && key !== path[i])) throw new Error(OUTSIDE);
  if (path.length <= at.length) return extract(at.slice(path.length), target.value, transformed);
  return replace(path.slice(at.length), decode(encode(subjectOf(request))), transformed);
}

/** Reads a policy target such as `$.tool_call.args["a.b"][0]` (specification section 3.1). */
function parsePath(text: string): Path {
  const steps = /^\$(?:snap)?(.*)$/s.exec(text)?.[1];
  const matches = [...(steps ?? "").matchAll(/\.([^.[\]]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]/gy)];
  if (matches.map(([step]) => step).join("") !== steps) throw new Error(NO_PLACE);
  return matches.map(([, name, index, quoted]) => name ?? (quoted ? (JSON.parse(quoted) as string) : Number(index)));
}

/** It never adds a key or an element. */
function replace([step, ...rest]: Path, parent: unknown, value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === "string" && isObject(parent) && Object.hasOwn(parent, step)) {
    return { ...parent, [step]: replace(rest, parent[step], value) };
  }
  if (typeof step === "number" && Array.isArray(parent) && step < parent.length) {
    return parent.map((item: unknown, i) => (i === step ? replace(rest, item, value) : item));
  }
  throw new Error(NO_PLACE);
}

/** Returns the value at the path in `after`, provided that nothing beside it differs from `before`. */
function extract([key, ...rest]: readonly string[], before: unknown, after: unknown): unknown {
  if (key === undefined) return after;
  if (!isObject(before) || !isObject(after) || !Object.hasOwn(after, key)) throw new Error(OUTSIDE);
  if (!isDeepStrictEqual({ ...before, [key]: null }, { ...after, [key]: null })) throw new Error(OUTSIDE);
  return extract(rest, before[key], after[key]);
}
