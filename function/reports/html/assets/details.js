// The side pane: the selected resource, its YAML or its diff, and why the selected field has its value.

const ROLES = { value: "from", choice: "chosen by", shape: "and the entries of" };
const LONGEST_VALUE = 300;

const code = (text) => make("code", "", text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text);
const faint = (text) => make("span", "faint", text);

function source(line, lead = "") {
  if (!line) return null;
  return make("div", "source", make("code", "place", `${lead}${line.file}:${line.line}`), make("code", "", line.code));
}

function inputLines(inputs = [], verb = "") {
  return inputs.map(({ role, label, value, note, origin }) => {
    const is = value === undefined ? ", which is not set" : role === "shape" ? "" : [" = ", code(value)];
    const line = make("p", "", faint(`${verb || ROLES[role]} `), make("b", "", label), is, note && faint(` (${note})`));
    if (!origin) return line;
    const owner = [...origin.xrPath, origin.key].filter(Boolean).join("/");
    const summary = make("summary", "faint", `Where ${origin.path}${owner && ` of ${owner}`} comes from`);
    return [line, make("details", "inner", summary, history(origin.writes))];
  });
}

function conditionLines(conditions = []) {
  return conditions.map(({ text, outcome, line, inputs }) => {
    const what = outcome === null ? [faint("in the loop over "), code(text)] : [faint("as "), code(text), ` is ${outcome}`];
    const reads = inputs.length && make("div", "inner", inputLines(inputs, "reads"));
    return [make("p", "", what, faint(`, at ${line.file}:${line.line}`)), reads];
  });
}

function history(writes) {
  return writes.map((write, index) => {
    const wasSet = writes[index - 1]?.value !== undefined;
    const step = write.step && `step "${write.step}"`;
    let verb = wasSet ? "Removed" : "Left out";
    if (write.value !== undefined) verb = writes.length > 1 ? [wasSet ? "Changed to " : "Set to ", code(write.value)] : "Set";
    return [
      make("p", "", verb, ` by ${[write.by, step].filter(Boolean).join(", in ")}`),
      write.doubt && make("p", "faint", write.doubt),
      source(write.line),
      inputLines(write.inputs),
      conditionLines(write.conditions),
      write.via?.map((line) => source(line, "via ")),
    ];
  });
}

function links(label, items) {
  const link = (item) => Object.assign(make("button", "", item.node.key), { onclick: () => reveal(item) });
  return items.length && make("p", "", faint(label), items.map(link));
}

function about(item) {
  const { node } = item;
  const siblings = item.parent?.children.filter((each) => each !== item) ?? [];
  const named = (keys) => siblings.filter((each) => keys.includes(each.node.key));
  const needsIt = (each) => each.node.depends_on.includes(node.key) || each.node.reads.includes(node.key);
  return [
    make("h2", "", titleOf(item), " ", stateOf(node) && inState(node.state, make("span", "badge pill", stateOf(node)))),
    make("p", "faint", item.parent ? `${node.kind} ${node.name}`.trim() + `, in ${item.root.node.name}` : node.kind),
    node.notes.map((note) => make("p", "", note)),
    node.why && [source(node.why.line), inputLines(node.why.inputs), conditionLines(node.why.conditions)],
    links("Waits for", named(node.depends_on)),
    links("Reads", named(node.reads)),
    links("Needed by", siblings.filter(needsIt)),
  ];
}

function rowOf([sign, lead, text, path, writes]) {
  const coloured = (line) => make("div", { "+": "added", "-": "removed" }[line[0]], line);
  const row = make("div", "row", faint(lead), sign === "~" ? text.split("\n").map(coloured) : text);
  if (sign) row.dataset.sign = sign;
  row.classList.toggle("explained", Boolean(writes));
  row.classList.toggle("match", filter.words.some((word) => (lead + text).toLowerCase().includes(word)));
  return Object.assign(row, { role: "option", tabIndex: -1, onfocus: () => selectRow(row, path, writes) });
}

function selectRow(row, path, writes) {
  for (const each of byId("rows").querySelectorAll('[tabindex="0"]')) Object.assign(each, { ariaSelected: null, tabIndex: -1 });
  Object.assign(row, { ariaSelected: "true", tabIndex: 0 });
  const none = make("p", "faint", "There is no source line for this row.");
  byId("why").replaceChildren(make("div", "", writes ? [make("h3", "", path), history(writes)] : none));
  byId("why").scrollTop = 0;
}

// A longer explanation takes room from the rows.
const keepRowInView = () => byId("rows").querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
new ResizeObserver(keepRowInView).observe(byId("rows"));

function showDetails(item) {
  const elements = item?.node.rows.map(rowOf) ?? [];
  byId("about").replaceChildren(...(item ? [make("div", "", about(item))] : []));
  byId("rows").replaceChildren(make("div", "", elements));
  const hint = make("span", "faint", "Select a field to see the line that set it, and its inputs.");
  const [match, explained] = [".match", ".explained"].map((each) => byId("rows").querySelector(each));
  byId("why").replaceChildren(...(explained ? [hint] : []));
  const first = match ?? explained ?? elements[0];
  if (first) first.tabIndex = 0;
  byId("rows").scrollTop = 0;
  match?.scrollIntoView({ block: "center" });
}
