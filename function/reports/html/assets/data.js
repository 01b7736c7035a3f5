// The page's data, and the search in it. The scripts are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);

/** Make an element. Texts become text nodes, so nothing that a user wrote is ever parsed as HTML. */
function make(tag, className, ...parts) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const part of parts.flat(Infinity)) if (part) element.append(part);
  return element;
}

const table = JSON.parse(byId("data").textContent);
for (const entry of table.filter((each) => typeof each === "object")) {
  for (const [name, part] of Object.entries(entry)) if (Array.isArray(part)) entry[name] = table[part[0]];
}
const data = table.at(-1);
const STATES = new Map(data.states);
const [WIDTH, HEIGHT] = data.card;

/** Equal nodes are one object in the data. An item is a node at its own place in one XR's tree. */
function itemOf(node, parent) {
  const item = { node, parent };
  item.root = parent?.root ?? item;
  item.children = node.children.map((each) => itemOf(each, item));
  return item;
}

const walk = (item) => [item, ...item.children.flatMap(walk)];
const pathOf = (item) => (item.parent?.parent ? `${pathOf(item.parent)}/` : "") + item.node.key;
const titleOf = (item) => pathOf(item) || item.node.name;
const groups = data.groups.map(({ title, members }) => ({ title, members: members.map((each) => itemOf(each)) }));
const itemsOf = (group) => group.members.flatMap(walk);

const filter = { words: [], state: "" };
const isFiltering = () => Boolean(filter.words.length || filter.state);

function matches(item) {
  const { node, root } = item;
  if (filter.state && node.state !== filter.state) return false;
  if (!filter.words.length) return true;
  const rows = () => node.rows.map(([, lead, text]) => lead + text).join("\n");
  node.text ??= [node.kind, node.name, node.detail, ...node.notes, rows()].join("\n").toLowerCase();
  item.text ??= `${root.node.name}\n${pathOf(item)}`.toLowerCase();
  return filter.words.every((word) => item.text.includes(word) || node.text.includes(word));
}

/** Return each state that the items have, the gravest first, with how many have it. */
function tally(items) {
  const counts = new Map([...STATES].filter(([, word]) => word).map(([state]) => [state, 0]));
  for (const { node } of items) if (counts.has(node.state)) counts.set(node.state, counts.get(node.state) + 1);
  return [...counts].filter(([, count]) => count);
}

function inState(state, element) {
  element.dataset.state = state;
  return element;
}

const stateOf = (node) => [STATES.get(node.state), node.detail].filter(Boolean).join(" · ");
