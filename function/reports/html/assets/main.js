// Search, the filter by state, the theme and the keyboard.

const MOST_OPEN = 12;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const everything = groups.flatMap(itemsOf);

function refresh() {
  filter.words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const chip of byId("states").children) chip.ariaPressed = String(chip.dataset.state === filter.state);
  for (const section of byId("graph").querySelectorAll(".group")) section.remove();
  const sections = [];
  for (const group of groups) {
    const section = sectionOf(group, sections.length < MOST_OPEN);
    if (section) sections.push(byId("graph").appendChild(section));
  }
  const count = everything.filter(matches).length;
  byId("found").textContent = isFiltering() ? `${count || "No"} match${count === 1 ? "" : "es"}` : "";
  select(sections.length ? firstOf(sections[0].first) : null);
  byId("graph").scrollTop = 0;
  selected?.card.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Return the nearest card in a direction, with a liking for those in line. */
function neighbour(card, [dx, dy]) {
  const from = card.getBoundingClientRect();
  let best = { distance: Infinity };
  for (const other of byId("graph").querySelectorAll(".group[open] .card")) {
    const to = other.getBoundingClientRect();
    const [x, y] = [to.x - from.x, to.y - from.y];
    const [ahead, aside] = [x * dx + y * dy, Math.abs(x * dy + y * dx)];
    const distance = dx ? ahead + 4 * aside : ahead + aside / 8;
    if (to.width && ahead > 1 && distance < best.distance) best = { distance, other };
  }
  return best.other;
}

/** Return the element that a key moves the focus to. */
function destination({ key, target }) {
  const search = byId("search");
  if (target === search) return ["Enter", "ArrowDown"].includes(key) && selected?.card;
  if (key === "/") return search;
  if (target.matches(".card")) {
    if (key === "Enter") return byId("rows").querySelector('[tabindex="0"]');
    return key === "Escape" ? search : key in DIRECTIONS && neighbour(target, DIRECTIONS[key]);
  }
  if (key === "Escape") return selected?.card;
  if (!target.matches(".row")) return null;
  const { firstChild: Home, lastChild: End } = target.parentNode;
  return { ArrowUp: target.previousSibling, ArrowDown: target.nextSibling, ArrowLeft: selected.card, Home, End }[key];
}

document.onkeydown = (event) => {
  const next = !(event.ctrlKey || event.metaKey || event.altKey) && destination(event);
  if (!next) return;
  event.preventDefault();
  next.focus();
};

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").ariaPressed = String(isDark);
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.onchange = () => setTheme(systemIsDark.matches);
byId("theme").onclick = () => setTheme(byId("theme").ariaPressed !== "true");
setTheme(systemIsDark.matches);

for (const [state, count] of tally(everything)) {
  const chip = byId("states").appendChild(inState(state, make("button", "", `${count} ${STATES.get(state)}`)));
  chip.onclick = () => {
    filter.state = filter.state === state ? "" : state;
    refresh();
  };
}
byId("graph").style.setProperty("--width", `${WIDTH}px`);
byId("graph").style.setProperty("--height", `${HEIGHT}px`);
byId("search").oninput = refresh;
refresh();
