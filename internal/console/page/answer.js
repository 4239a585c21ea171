// A verdict, its transform and its explanation.
/** @import { Explanation, Place, Result } from "./api.js" */
import { differences } from "./diff.js";
import { badge, find, make } from "./dom.js";

const panel = find("#answer", HTMLElement);

/** @param {string} text */
export function showProblem(text) {
  panel.replaceChildren(make("p", { className: "problem" }, text));
}

/** @param {{result: Result, explanation: Explanation} | undefined} answer */
export function showAnswer(answer) {
  if (!answer) {
    panel.replaceChildren(make("p", { className: "quiet waiting" }, "Pick a sample or edit the snapshot, then decide."));
    return;
  }
  const { verdict, transformed_policy_target: transformed, policy_input: input } = answer.result;
  const { lines, fired, near_misses: misses, prints } = answer.explanation;
  const faulted = verdict.reason?.startsWith("runtime_error:");
  const rules = [
    section(
      "Rules that fired",
      fired.map((rule) => entry(rule, rule.rule, rule.value)),
    ),
    section(
      "Near misses",
      misses.map((miss) => entry(miss, miss.rule, [`stopped at ${miss.expression}`, ...miss.values].join("\n"))),
      verdict.decision === "allow",
    ),
    section(
      "Printed",
      prints.map((print) => entry(print, "print", print.text)),
    ),
  ];
  panel.replaceChildren(
    make("p", { className: "verdict" }, badge(verdict.decision), make("code", {}, verdict.reason ?? "")),
    make("p", { className: "message" }, verdict.message ?? ""),
    section("Transform", transformed === undefined ? [] : differences(input?.policy_target.value, transformed).map(change)),
    ...(fired.length && !faulted
      ? rules
      : [
          section(
            "Why",
            lines.map((line) => make("li", {}, make("pre", {}, line))),
          ),
        ]),
  );
}

/** @param {string} title @param {Node[]} items */
function section(title, items, open = true) {
  const heading = make("summary", {}, open ? title : `${title} (${items.length})`);
  return items.length ? make("details", { open }, heading, make("ul", {}, ...items)) : "";
}

/** @param {Place} place @param {string} title @param {string} detail */
function entry({ file, line }, title, detail) {
  const where = make("code", { className: "quiet place" }, `${file}:${line}`);
  return make("li", {}, make("code", {}, title), where, make("pre", { className: "quiet detail", title: detail }, detail));
}

/** @param {ReturnType<typeof differences>[number]} difference */
function change({ path, before, after }) {
  return make(
    "li",
    { className: "change" },
    make("code", { className: "quiet" }, path),
    before === undefined ? "" : make("del", { className: "deny" }, `- ${before}`),
    after === undefined ? "" : make("ins", { className: "allow" }, `+ ${after}`),
  );
}
