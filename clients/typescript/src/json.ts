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

/** Throws for what JSON.stringify would hide from the policy: NaN as null, a Map or a stream as {}. */
export function encode(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => {
    const hidden = isObject(item)
      ? Object.prototype.toString.call(item) !== "[object Object]"
      : typeof item === "number" && !Number.isFinite(item);
    if (hidden) throw new TypeError("only finite numbers, arrays and ordinary objects can be written as JSON");
    return item;
  });
}
