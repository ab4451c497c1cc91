// Makes a tree match a newer one in place, which keeps focus, scrolling, selections and animations.

function copyAttributes(old, next) {
  const isUsers = (name) => name === "open" || name === "data-busy";
  for (const { name } of [...old.attributes]) {
    if (!next.hasAttribute(name) && !isUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value && !isUsers(name)) old.setAttribute(name, value);
  }
}

export function morph(old, next) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  copyAttributes(old, next);
  if (old instanceof HTMLTemplateElement) {
    old.content.replaceChildren(next.content);
    return;
  }
  const idOf = (node) => node.getAttribute?.("id"); // a form's `id` may be one of its fields
  const keyOf = (node) => `${node.nodeName}#${idOf(node) ?? ""}`;
  const spare = Map.groupBy([...old.childNodes].reverse(), keyOf);
  const wanted = [...next.childNodes].map((child) => {
    const kept = spare.get(keyOf(child))?.pop();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let place = old.firstChild;
  for (const child of wanted) {
    if (child === place) place = place.nextSibling;
    else old.insertBefore(child, place);
  }
}
