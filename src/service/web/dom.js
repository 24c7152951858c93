// Making elements. A string only ever becomes a text node or an attribute's value.

/**
 * An attribute whose value is a function is a listener, and one that is false or null is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | null | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== false && value !== null) element.setAttribute(name, value === true ? '' : value);
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces what `parent` holds. If that had the focus, it goes to the element with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) && focused?.getAttribute('data-key');
  parent.replaceChildren(...children.flatMap((child) => child || []));
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * A link that leaves the page, or nothing unless `url` is http or https.
 * @param {string | null} url
 * @param {Child[]} children
 */
export function outsideLink(url, ...children) {
  if (!url || !/^https?:\/\//.test(url)) return null;
  return h('a', { class: 'button', href: url, target: '_blank', rel: 'noopener noreferrer' }, ...children);
}

/**
 * A list of terms, without those that have no value.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return h('dl', { class: 'facts' }, ...known.map(([term, value]) => h('div', {}, h('dt', {}, term), h('dd', {}, value))));
}

/** @param {string} title @param {Child[]} advice */
export function emptyState(title, ...advice) {
  return h('div', { class: 'empty' }, h('h2', {}, title), h('p', {}, ...advice));
}

/** @param {string} title @param {Child[]} beside */
export function heading(title, ...beside) {
  document.title = `${title} · ranproof`;
  return h('div', { class: 'heading' }, h('h1', { title }, title), ...beside);
}
