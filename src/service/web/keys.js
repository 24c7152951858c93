// Shortcuts: "/" goes to the page's search box, and "j" and "k" move through its runs or steps.

/** @param {KeyboardEvent} event */
export function onShortcut(event) {
  const { key, target } = event;
  const isTyping = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const items = [...document.querySelectorAll('[data-item]')];
  const focused = items.findIndex((item) => item === target);
  const at = focused >= 0 ? focused : items.findIndex((item) => item.hasAttribute('aria-current'));
  const next = { '/': document.querySelector('input[type=search]'), j: items[at + 1], k: items[at - 1] }[key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
  if (next instanceof HTMLButtonElement) next.click();
}
