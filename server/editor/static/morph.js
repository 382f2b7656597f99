// Merges a newly rendered page into the current one, so that focus, selection and scroll positions survive.
// `data-client-state` names an attribute that the browser owns, and `data-client-children` marks children that it owns.

export function morphElement(current, next, isBeingEdited) {
  const clientAttribute = current.getAttribute("data-client-state");
  for (const { name } of [...current.attributes]) {
    if (name !== clientAttribute && !next.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name !== clientAttribute && current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (current.hasAttribute("data-client-children")) return;
  if (!current.matches("input, textarea, select")) return morphChildren(current, next, isBeingEdited);
  const { value, checked } = isBeingEdited(current) ? current : next;
  if (current.matches("select")) morphChildren(current, next, isBeingEdited);
  if (current.type !== "file" && current.value !== value) current.value = value;
  if (current.type === "checkbox") current.checked = checked;
}

function morphChildren(current, next, isBeingEdited) {
  let cursor = current.firstChild;
  const nextIds = new Set([...next.children].map((child) => child.id));
  for (const child of [...next.childNodes]) {
    // Only nodes before the match are removed, and no node is moved: moving one would blur it or reload its frame.
    let match = cursor;
    while (match && !isSameNode(match, child)) match = match.id && nextIds.has(match.id) && !child.id ? null : match.nextSibling;
    if (match && !child.id && child.nodeType !== Node.ELEMENT_NODE && match !== cursor) match = null;
    if (!match) {
      current.insertBefore(child, cursor);
      continue;
    }
    while (cursor !== match) cursor = removeNode(cursor);
    cursor = match.nextSibling;
    if (match.nodeType === Node.ELEMENT_NODE) morphElement(match, child, isBeingEdited);
    else if (match.data !== child.data) match.data = child.data;
  }
  while (cursor) cursor = removeNode(cursor);
}

function isSameNode(first, second) {
  return first.nodeName === second.nodeName && first.id === second.id;
}

function removeNode(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}
