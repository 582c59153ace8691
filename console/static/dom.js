// Builds and finds elements. A string only ever becomes a text node.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {...Child} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === 'string' ? { className: properties } : properties);
  fill(made, ...children);
  return made;
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => typeof child === 'string' || child instanceof Node));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * A form, and its controls by name. A select is typed as an input, which it is like enough.
 * @param {string} selector
 */
export function findForm(selector) {
  const form = /** @type {HTMLFormElement} */ (find(selector));
  return { form, controls: /** @type {Record<string, HTMLInputElement>} */ (/** @type {unknown} */ (form.elements)) };
}

/**
 * Calls act in place of the browser's own submission.
 * @param {HTMLFormElement} form
 * @param {() => void} act
 */
export function onSubmit(form, act) {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    act();
  });
}

/**
 * @param {HTMLInputElement} input
 * @returns {number | undefined} Nothing if it is blank.
 */
export function numberIn(input) {
  return input.value === '' || input.disabled ? undefined : input.valueAsNumber;
}
