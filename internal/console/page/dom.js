// The only way that anything reaches the page: as elements and text, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * A card that is one choice of a radio group, so that the arrow keys move between cards.
 * @param {string} group
 * @param {string} value
 * @param {boolean} checked
 * @param {...(Node | string)} children
 */
export function card(group, value, checked, ...children) {
  const radio = make("input", { type: "radio", name: group, value, checked, ariaLabel: value });
  return make("label", { className: "card" }, radio, ...children);
}

/** @param {string} group */
export function chosen(group) {
  const radio = document.querySelector(`input[name=${group}]:checked`);
  return radio instanceof HTMLInputElement ? radio.value : undefined;
}

/** @param {string} decision */
export const badge = (decision) => make("span", { className: `badge ${decision}` }, decision);

/** @param {string} digest */
export const abbreviated = (digest) => digest.replace("sha256:", "").slice(0, 12);
