// The groups of XRs. Each draws one member at a time, and only while it is open.

const SVG = "http://www.w3.org/2000/svg";
let selected = null;

function select(item) {
  if (selected?.card) selected.card.ariaCurrent = null;
  for (const arrow of selected?.arrows ?? []) arrow.classList.remove("near");
  selected = item;
  showDetails(item);
  if (!item) return;
  // Tab stops once in each group, and the arrow keys move within it.
  for (const card of item.card.closest(".group").querySelectorAll('.card[tabindex="0"]')) card.tabIndex = -1;
  Object.assign(item.card, { ariaCurrent: "true", tabIndex: 0 });
  for (const arrow of item.arrows) arrow.classList.add("near");
}

function reveal(item) {
  for (let each = item.card; each; each = each.parentElement) each.hidden = false;
  item.card.focus();
}

function cardOf(item) {
  const { node } = item;
  const size = item.parent && item.children.length && faint(` · ${item.children.length} inside`);
  const state = make("span", "", make("span", "badge", stateOf(node)), size);
  const card = inState(node.state, make("button", "card", make("b", "", node.key || node.name), faint(node.kind), state));
  card.classList.toggle("dim", !matches(item));
  Object.assign(item, { card, arrows: [] });
  const choose = () => selected === item || select(item);
  const title = `${titleOf(item)}\n${node.kind} ${node.name}`;
  return Object.assign(card, { title, tabIndex: item.parent ? -1 : 0, onfocus: choose, onclick: choose });
}

function clusterOf(siblings, [cards, arrows]) {
  const cluster = make("div", arrows.length ? "cluster joined" : "cluster");
  const lines = arrows.length && cluster.appendChild(document.createElementNS(SVG, "svg"));
  for (const [index, x, y] of cards) {
    Object.assign(cluster.appendChild(cardOf(siblings[index])).style, { left: `${x}px`, top: `${y}px` });
  }
  for (const [from, to, isRead, curve] of arrows) {
    const arrow = lines.appendChild(document.createElementNS(SVG, "path"));
    arrow.setAttribute("class", isRead ? "arrow read" : "arrow");
    arrow.setAttribute("d", curve);
    for (const end of [from, to]) siblings[end].arrows.push(arrow);
  }
  const furthest = (axis) => Math.max(...cards.map((card) => card[axis]));
  const bends = arrows.map(([, , , curve]) => Math.max(...Array.from(curve.matchAll(/L\d+ (\d+)/g), (at) => at[1])));
  const height = Math.max(furthest(2) + HEIGHT, ...bends);
  Object.assign(cluster.style, { width: `${furthest(1) + WIDTH}px`, height: `${height}px` });
  cluster.hidden = !cards.some(([index]) => walk(siblings[index]).some(matches));
  return cluster;
}

function composedOf(item) {
  const { clusters, undrawn } = item.node;
  const own = make("div", "clusters", clusters.map((each) => clusterOf(item.children, each)));
  const nested = item.children.filter((each) => each.children.length).map((each) => {
    const frame = make("div", "nested", make("h3", "", faint("Inside "), titleOf(each)), composedOf(each));
    frame.hidden = !walk(each).slice(1).some(matches);
    return frame;
  });
  const note = undrawn && make("p", "faint", `${undrawn} more arrows are not drawn. Selecting a resource lists all of its own.`);
  return make("div", "composed", note, own, nested);
}

function treeOf(root) {
  const tree = make("div", "root", cardOf(root), root.children.length && composedOf(root));
  const cause = walk(root).find((each) => each.node.is_cause);
  if (!cause) return [tree];
  const text = `${titleOf(cause)} is ${STATES.get(cause.node.state)}: ${cause.node.notes[0] ?? ""}`;
  const banner = inState(cause.node.state, make("button", "cause", make("b", "", "Root cause: "), text));
  return [Object.assign(banner, { onclick: () => reveal(cause) }), tree];
}

/** Return what to look at first: the gravest match, or the root cause if nothing is graver than a wait. */
function firstOf(root) {
  const order = [...STATES.keys()];
  const rank = ({ node }) => Math.min(order.indexOf(node.state), node.is_cause ? order.indexOf("unready") - 0.5 : Infinity);
  const drawn = walk(root).filter(matches);
  return drawn.reduce((best, each) => (rank(each) < rank(best) ? each : best), drawn[0]);
}

/** Return a group's section, or null if nothing in it matches. */
function sectionOf(group, isOpen) {
  const members = group.members.filter((root) => walk(root).some(matches));
  if (!members.length) return null;
  const pill = ([state, count]) => inState(state, make("span", "badge pill", `${count} ${STATES.get(state)}`));
  const total = group.members.length;
  const count = total > 1 && `${members.length < total ? `${members.length} of ` : ""}${total} XRs`;
  const pills = tally(members.flatMap(walk).filter(matches)).map(pill);
  const summary = make("summary", "", make("b", "", count || members[0].node.name), faint(group.title), pills);
  const section = make("details", "group", summary);
  const body = make("div");
  const draw = (root) => body.replaceChildren(...treeOf(root));
  section.fill = () => {
    if (body.parentNode) return;
    const choice = make("select", "", members.map((root) => make("option", "", root.node.name)));
    choice.onchange = () => {
      const [root, path] = [members[choice.selectedIndex], selected && pathOf(selected)];
      draw(root);
      select(walk(root).find((each) => pathOf(each) === path && matches(each)) ?? firstOf(root));
    };
    section.append(...(total > 1 ? [make("label", "", "Shown", choice)] : []), body);
    draw(members[0]);
  };
  Object.assign(section, { open: isOpen, ontoggle: section.fill, first: members[0] });
  if (isOpen) section.fill();
  return section;
}
