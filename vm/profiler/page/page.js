// Draws a profile. Whatever came from the program reaches the page only as `textContent`.
"use strict";

/**
 * What `html.rs` writes. A tier is an index into `tiers`.
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {string} program
 * @property {"bytes" | "nanoseconds"} unit
 * @property {[name: string, weight: number][]} tiers
 * @property {[name: string, path: string, line: number][]} functions
 * @property {[parent: number | null, fn: number, inlined: number, tiers: [tier: number, weight: number][]][]} boxes
 * @property {HotLine[]} lines
 */

/**
 * @typedef {object} HotLine
 * @property {string} path
 * @property {number} line
 * @property {string} method
 * @property {number} weight
 * @property {number} tier
 * @property {string} cause
 * @property {[number: number, text: string][]} source
 */

/**
 * One function under one stack of callers.
 *
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {Box[]} children Heaviest first.
 * @property {string} name
 * @property {string} place
 * @property {number} weight
 * @property {number} inlined
 * @property {[tier: number, weight: number][]} tiers Heaviest first.
 * @property {boolean} isMatch
 * @property {number} matched The weight in or under it that matches the search.
 */

const ROW_PIXELS = 20;
/** A narrower box is left out until a zoom widens it, which bounds the size of the page. */
const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 24;
/** How many callers stay in view above the box that is zoomed to. */
const CALLERS_IN_VIEW = 3;

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} text
 * @param {string} className
 */
function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className;
  return made;
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const graph = byId("graph");
const search = /** @type {HTMLInputElement} */ (byId("search"));
const total = data.tiers.reduce((sum, [, weight]) => sum + weight, 0);
/** Each comes after its parent. The first is the root. */
const boxes = buildBoxes();
/** @type {WeakMap<EventTarget, Box>} */
const boxOfElement = new WeakMap();
let zoomed = boxes[0];

function buildBoxes() {
  const blank = { inlined: 0, isMatch: false, matched: 0 };
  /** @type {Box[]} */
  const all = [{ ...blank, parent: null, children: [], name: "all", place: "", weight: total, tiers: [] }];
  for (const [parentIndex, functionIndex, inlined, tiers] of data.boxes) {
    const [name, path, line] = data.functions[functionIndex];
    const parent = all[parentIndex === null ? 0 : parentIndex + 1];
    const weight = tiers.reduce((sum, [, part]) => sum + part, 0);
    tiers.sort((one, other) => other[1] - one[1]);
    const box = { ...blank, parent, children: [], name, place: path && `${path}:${line}`, weight, inlined, tiers };
    parent.children.push(box);
    all.push(box);
  }
  for (const box of all) box.children.sort((one, other) => other.weight - one.weight);
  return all;
}

/** @param {number} weight */
function amount(weight) {
  const isBytes = data.unit === "bytes";
  const [step, units] = isBytes ? [1024, ["B", "KiB", "MiB", "GiB"]] : [1000, ["ns", "µs", "ms", "s"]];
  const power = Math.min(units.length - 1, Math.floor(Math.log(Math.max(weight, 1)) / Math.log(step)));
  return `${Number((weight / step ** power).toPrecision(3))} ${units[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole = total) {
  return `${((100 * part) / (whole || 1)).toFixed(1)}%`;
}

/** @param {Box} box */
function tierOf(box) {
  return box.tiers.length > 0 ? data.tiers[box.tiers[0][0]][0] : "other";
}

/** @param {Box} box */
function describe(box) {
  const own = box.children.reduce((rest, child) => rest - child.weight, box.weight);
  const facts = [`${amount(box.weight)} (${percent(box.weight)}), of which ${amount(own)} in itself`];
  if (tierOf(box) !== "other") {
    facts.push(...box.tiers.map(([tier, weight]) => `${percent(weight, box.weight)} ${data.tiers[tier][0]}`));
  }
  if (box.inlined > 0) facts.push(`${percent(box.inlined, box.weight)} inlined`);
  return `${box.name}  ${box.place}\n${facts.join(" · ")}`;
}

/**
 * @param {Box} box
 * @param {number} row
 * @param {number} left A share of the graph's width, as is `width`.
 * @param {number} width
 * @param {boolean} isLabelled
 */
function boxElement(box, row, left, width, isLabelled) {
  const made = element("button", isLabelled ? box.name : "", "box");
  made.dataset.tier = tierOf(box);
  made.classList.toggle("inlined", box.inlined > box.weight / 2);
  made.classList.toggle("match", box.isMatch);
  made.classList.toggle("contains-match", box.matched > 0);
  if (!isLabelled) {
    made.tabIndex = -1;
    made.ariaLabel = box.name;
  }
  Object.assign(made.style, { top: `${row * ROW_PIXELS}px`, left: `${100 * left}%`, width: `${100 * width}%` });
  boxOfElement.set(made, box);
  return made;
}

/** The callers of the zoomed box, outermost first. */
function callers() {
  const found = [];
  for (let box = zoomed.parent; box; box = box.parent) found.push(box);
  return found.reverse();
}

function draw() {
  const drawn = document.createDocumentFragment();
  const above = callers();
  above.forEach((box, row) => drawn.appendChild(boxElement(box, row, 0, 1, true)).classList.add("ancestor"));
  const pixels = graph.clientWidth;
  let rows = 0;
  const pending = [{ box: zoomed, row: above.length, left: 0, width: 1 }];
  // It grows on the way, so the boxes come row by row.
  for (const { box, row, left, width } of pending) {
    drawn.append(boxElement(box, row, left, width, width * pixels >= LEAST_LABEL_PIXELS));
    rows = row + 1;
    let next = left;
    for (const child of box.children) {
      const share = child.weight / zoomed.weight;
      if (share * pixels < LEAST_BOX_PIXELS) break;
      pending.push({ box: child, row: row + 1, left: next, width: share });
      next += share;
    }
  }
  graph.replaceChildren(drawn);
  // Inside a match everything is of interest, so nothing fades.
  graph.classList.toggle("searching", search.value.trim() !== "" && ![...above, zoomed].some((box) => box.isMatch));
  graph.style.height = `${rows * ROW_PIXELS}px`;
}

/** @param {Box} box */
function zoom(box) {
  zoomed = box;
  draw();
  const row = callers().length;
  /** @type {HTMLElement} */ (graph.children[row]).focus({ preventScroll: true });
  byId("viewport").scrollTop = (row - CALLERS_IN_VIEW) * ROW_PIXELS;
  byId("details").textContent = describe(box);
}

function applySearch() {
  const wanted = search.value.trim().toLowerCase();
  // Children come first, and a match counts once however many are under it.
  for (const box of boxes.toReversed()) {
    box.isMatch = wanted !== "" && `${box.name} ${box.place}`.toLowerCase().includes(wanted);
    box.matched = box.isMatch ? box.weight : box.children.reduce((sum, child) => sum + child.matched, 0);
  }
  byId("matches").textContent = wanted && `${percent(boxes[0].matched)} matches`;
  draw();
  const first = /** @type {HTMLElement | null} */ (graph.querySelector(".match"));
  if (first) byId("viewport").scrollTop = first.offsetTop - CALLERS_IN_VIEW * ROW_PIXELS;
}

/** Zooms to the heaviest match, which may be too narrow to see. */
function zoomToMatch() {
  const matches = boxes.filter((box) => box.isMatch);
  if (matches.length > 0) zoom(matches.reduce((best, box) => (box.weight > best.weight ? box : best)));
}

/**
 * @param {string} tag
 * @param {string} text
 * @param {string} tier
 */
function swatch(tag, text, tier) {
  const made = element(tag, text, "swatch");
  made.dataset.tier = tier;
  return made;
}

function showLegend() {
  const used = new Set(boxes.map(tierOf));
  for (const [name, weight] of data.tiers) {
    if (name !== "other" && (used.has(name) || weight > 0)) {
      byId("legend").append(swatch("li", `${name} ${percent(weight)}`, name));
    }
  }
  byId("legend")
    .appendChild(swatch("li", "inlined", "optimized"))
    .classList.add("inlined");
}

/** @param {HotLine} hot */
function lineElement(hot) {
  const [tier] = data.tiers[hot.tier];
  const text = hot.source.find(([number]) => number === hot.line)?.[1].trim() ?? hot.method;
  const summary = element("summary");
  summary.append(
    element("span", percent(hot.weight), "share"),
    element("span", `${hot.path.split("/").slice(-2).join("/")}:${hot.line}`),
    swatch("span", tier, tier),
    element("span", hot.cause),
    element("code", text),
  );
  const listing = element("pre");
  listing.append(element("div", `${hot.path}:${hot.line} in ${hot.method}, ${amount(hot.weight)}`));
  for (const [number, line] of hot.source) {
    listing.append(element("div", `${String(number).padStart(5)}  ${line}`, number === hot.line ? "hot" : ""));
  }
  const made = element("details");
  made.append(summary, listing);
  return made;
}

/**
 * @param {string} type
 * @param {(box: Box) => void} react
 */
function onBox(type, react) {
  graph.addEventListener(type, ({ target }) => {
    const box = target && boxOfElement.get(target);
    if (box) react(box);
  });
}

onBox("click", zoom);
for (const type of ["mouseover", "focusin"]) onBox(type, (box) => (byId("details").textContent = describe(box)));
byId("reset").addEventListener("click", () => zoom(boxes[0]));
search.addEventListener("input", applySearch);
search.addEventListener("keydown", ({ key }) => key === "Enter" && zoomToMatch());
document.addEventListener("keydown", ({ key }) => key === "Escape" && zoom(boxes[0]));
window.addEventListener("resize", draw);

document.title = `${data.title}${data.program && ` of ${data.program}`}: ${amount(total)}`;
byId("title").textContent = document.title;
byId("details").textContent =
  total > 0 ? "Callers are above. Click a box to zoom, and press Escape to go back." : "No samples were taken.";
showLegend();
byId("lines").append(...data.lines.map(lineElement));
draw();
