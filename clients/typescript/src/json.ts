export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined for text that is not JSON. */
export function decode(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Throws for what JSON.stringify would hide from the policy: NaN as null, a Map or a stream as {}, text as bytes. */
export function encode(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    // A Buffer has been through its toJSON by now, so only its holder still shows what it was.
    if (isHidden(item) || (typeof item === "object" && ArrayBuffer.isView(this[key]))) {
      throw new TypeError("only finite numbers, arrays and ordinary objects can be written as JSON");
    }
    return item;
  });
}

function isHidden(item: unknown): boolean {
  if (!isObject(item)) return typeof item === "number" && !Number.isFinite(item);
  const iterable = Symbol.iterator in item || Symbol.asyncIterator in item;
  return iterable || Object.prototype.toString.call(item) !== "[object Object]";
}
