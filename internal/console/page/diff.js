/**
 * The smallest parts in which two JSON values differ, each as JSON, or undefined where it is absent.
 * @param {unknown} before
 * @param {unknown} after
 * @returns {{path: string, before: string | undefined, after: string | undefined}[]}
 */
export function differences(before, after, path = "$policy_target") {
  const [was, is] = [members(before), members(after)];
  if (!was || !is || Array.isArray(before) !== Array.isArray(after)) {
    const change = { path, before: JSON.stringify(before), after: JSON.stringify(after) };
    return change.before === change.after ? [] : [change];
  }
  const step = (/** @type {string} */ key) =>
    Array.isArray(before) ? `[${key}]` : /^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((key) => differences(was.get(key), is.get(key), path + step(key)));
}

/** A number kept as raw JSON is an object too, but one with no prototype. @param {unknown} value */
const members = (value) => (value instanceof Object ? new Map(Object.entries(value)) : undefined);
