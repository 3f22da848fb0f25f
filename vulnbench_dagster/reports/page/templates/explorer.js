"use strict";
// Findings, replies and code are other people's text. They enter the page only as text nodes.
const { runs, tables, shared } = JSON.parse(document.getElementById("data").textContent);
const form = document.querySelector(".filters");
const field = form.elements;
const PAGE = 50;
const NEAR_LINES = 10;
const natural = new Intl.Collator("en", { numeric: true }).compare;
const count = number => number.toLocaleString("en");

for (const run of runs) {
  run.rows = run.mistakes.map(([kind, times, line, file, cwe, label, category, details]) => ({
    run, kind, times, line, details, detector: run.detector, target: run.target,
    file: shared[file] ?? "", cwe: shared[cwe] ?? "", label: shared[label], category: shared[category] ?? "",
  }));
}

let order = { by: "target", sign: 1 };
let found = [];
let shown = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function offer(select, none, values) {
  select.append(new Option(none, ""), ...[...new Set(values)].filter(Boolean).map(each => new Option(each, each)));
}

function verdict(row) {
  if (!row) return "right";
  const what = row.kind === "FN" ? "missed" : "false alarm";
  return row.run.repeats > 1 ? `${what}, ${row.times} of ${row.run.repeats}` : what;
}

// As in `compare`, a detector flags what more than half of its repeats flag.
function isWrong(row) {
  return row.kind === "FN" ? 2 * row.times >= row.run.repeats : 2 * row.times > row.run.repeats;
}

function finished(run, row) {
  if (!row.label) return !run.scope || run.scope.includes(row.file);
  return !run.unfinished.includes(row.label) && (!run.sample || run.sample.includes(row.label));
}

// The mistakes of two runs on one target, each beside the other's at the same label or place.
function paired(a, b) {
  const keyOf = row => JSON.stringify(row.label ? [row.kind, row.label] : [row.file, row.cwe, row.category]);
  const rowsOf = run => run.rows.filter(row => isWrong(row) && finished(a, row) && finished(b, row));
  const waiting = new Map();
  for (const row of rowsOf(b)) (waiting.get(keyOf(row)) ?? waiting.set(keyOf(row), []).get(keyOf(row))).push(row);
  const pairs = rowsOf(a).map(row => {
    const others = waiting.get(keyOf(row)) ?? [];
    const at = others.findIndex(other => row.label || Math.abs(other.line - row.line) <= NEAR_LINES);
    return { ...row, a: row, b: at < 0 ? null : others.splice(at, 1)[0] };
  });
  return [...pairs, ...[...waiting.values()].flat().map(row => ({ ...row, a: null, b: row }))];
}

function sideBySide() {
  return Boolean(field.detector.value && field.other.value && field.detector.value !== field.other.value);
}

function columns() {
  const who = sideBySide()
    ? [["a", field.detector.value, row => verdict(row.a)], ["b", field.other.value, row => verdict(row.b)]]
    : [["detector", "Detector", row => row.detector], ["kind", "Mistake", verdict]];
  return [
    ["file", "File", row => (row.line ? `${row.file}:${row.line}` : row.file) || row.label || "no place given"],
    ["cwe", "CWE", row => row.cwe],
    ["category", "Category", row => (row.category === row.cwe ? "" : row.category.replaceAll("_", " "))],
    ["target", "Target", row => row.target],
    ...who,
  ];
}

function choose() {
  const targets = tables[field.target.value]?.targets;
  const here = runs.filter(run => !targets || targets.includes(run.target));
  const own = here.filter(run => !field.detector.value || run.detector === field.detector.value);
  const part = field.file.value.trim().toLowerCase();
  const fits = row => (!field.kind.value || row.kind === field.kind.value)
    && (!field.cwe.value || row.cwe === field.cwe.value) && row.file.toLowerCase().includes(part);
  if (!sideBySide()) {
    const rows = own.flatMap(run => run.rows.filter(fits));
    const misses = rows.filter(row => row.kind === "FN").length;
    return [rows, `Misses: ${count(misses)}. False positives: ${count(rows.length - misses)}.`];
  }
  const twins = own.map(run => [run, here.find(other =>
    other.detector === field.other.value && other.target === run.target && other.footing === run.footing)]);
  const both = twins.filter(([, other]) => other);
  const rows = both.flatMap(([a, b]) => paired(a, b)).filter(fits);
  const groups = {
    a: rows.filter(row => !row.b), b: rows.filter(row => !row.a), both: rows.filter(row => row.a && row.b),
  };
  return [
    groups[field.who.value] ?? [...groups.a, ...groups.b],
    `On what both finished, in ${count(both.length)} target(s). Only ${field.detector.value} is wrong: `
      + `${count(groups.a.length)}. Only ${field.other.value}: ${count(groups.b.length)}. Both: ${count(groups.both.length)}.`,
  ];
}

function scoresOfPair() {
  const names = [field.detector.value, field.other.value];
  const holdsBoth = title => names.every(name => Object.hasOwn(tables[title].rows, name));
  const widestFirst = Object.keys(tables).sort((a, b) => tables[b].targets.length - tables[a].targets.length);
  const title = (field.target.value ? [field.target.value] : widestFirst).find(holdsBoth);
  if (!title) return [];
  const rows = names.map(name => tables[title].rows[name]);
  const heads = Object.keys(rows[0]).filter(head => rows.some(row => row[head] !== "n/a"));
  const line = (tag, first, cells) => element("tr", "", element("th", "name", first), ...cells.map(cell => element(tag, "", cell)));
  return [element("table", "",
    element("thead", "", line("th", title, heads)),
    element("tbody", "", ...rows.map((row, side) => line("td", names[side], heads.map(head => row[head])))))];
}

function listing([first, from, to, text]) {
  const lines = text.split("\n");
  const marked = lines.flatMap((line, n) => [first + n >= from && first + n < to ? element("mark", "", line) : line, "\n"]);
  return element("div", "code", element("pre", "", lines.map((_, n) => first + n).join("\n")), element("pre", "", ...marked));
}

function diff(text) {
  const kindOf = line => (line.startsWith("--- ") ? "b" : { "+": "mark", "-": "del" }[line[0]] ?? "span");
  return element("blockquote", "reply diff", ...text.split("\n").map(line => element(kindOf(line), "", `${line}\n`)));
}

function explained(row) {
  const head = element("p", "quiet", [row.detector, row.label, row.run.note].filter(Boolean).join(" · "));
  if (!row.details) return [head, element("p", "quiet", "Raise --mistakes to see its code, findings and replies.")];
  return [head, ...row.details.map(number => shared[number]).flatMap(part)];
}

function part([kind, heading, body]) {
  const title = element("b", "", heading);
  if (kind === "line") return element("p", "", title, ` ${body}`);
  if (kind === "diff") return [element("p", "", title), diff(body)];
  if (kind === "fold") return element("details", "", element("summary", "", title), element("blockquote", "reply", body));
  return [element("p", "", title), kind === "code" ? listing(body) : element("blockquote", kind, body)];
}

function tableRow(row) {
  const [place, ...rest] = columns().map(([, , text]) => text(row));
  const opener = element("button", "", place);
  opener.ariaExpanded = "false";
  const made = element("tr", "mistake", element("td", "", opener), ...rest.map(text => element("td", "", text)));
  made.addEventListener("click", () => {
    const isOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!isOpen);
    if (isOpen) return made.nextElementSibling.remove();
    const cell = element("td", "", ...("a" in row ? [row.a, row.b].filter(Boolean) : [row]).flatMap(explained));
    cell.colSpan = made.cells.length;
    made.after(element("tr", "explained", cell));
  });
  return made;
}

function showMore() {
  document.querySelector("#list tbody").append(...found.slice(shown, shown + PAGE).map(tableRow));
  shown = Math.min(shown + PAGE, found.length);
  const more = document.getElementById("more");
  more.hidden = shown === found.length;
  more.textContent = `Show more (${count(found.length - shown)} not shown)`;
}

function heading([by, title]) {
  const button = element("button", "", title);
  button.addEventListener("click", () => {
    order = { by, sign: order.by === by ? -order.sign : 1 };
    refresh();
  });
  const made = element("th", "", button);
  if (order.by === by) made.ariaSort = order.sign > 0 ? "ascending" : "descending";
  return made;
}

function refresh() {
  const [rows, tally] = choose();
  const [[, , place], ...rest] = columns();
  const text = rest.find(([by]) => by === order.by)?.[2] ?? place;
  // Collating every row is slow, and they have few distinct values.
  const ranks = of => new Map([...new Set(rows.map(of))].sort(natural).map((value, rank) => [value, rank]));
  const [first, second] = [ranks(text), ranks(place)];
  found = rows.map(row => [order.sign * first.get(text(row)), second.get(place(row)), row])
    .sort((a, b) => a[0] - b[0] || a[1] - b[1]).map(each => each[2]);
  shown = 0;
  field.other.disabled = !field.detector.value;
  field.who.parentElement.hidden = !sideBySide();
  document.getElementById("pair").replaceChildren(...(sideBySide() ? scoresOfPair() : []));
  document.getElementById("tally").textContent = tally;
  document.querySelector("#list thead tr").replaceChildren(...columns().map(heading));
  document.querySelector("#list tbody").replaceChildren();
  showMore();
}

const detectors = runs.map(run => run.detector);
offer(field.detector, "All", detectors);
offer(field.other, "None", detectors);
offer(field.target, "All", Object.keys(tables));
offer(field.cwe, "All", [...new Set(runs.flatMap(run => run.rows.map(row => row.cwe)))].sort(natural));
form.addEventListener("input", refresh);
form.addEventListener("submit", event => event.preventDefault());
document.getElementById("more").addEventListener("click", showMore);
for (const link of document.querySelectorAll("a[data-kind]")) {
  link.addEventListener("click", () => {
    form.reset();
    for (const name of ["detector", "target", "kind"]) field[name].value = link.dataset[name];
    refresh();
  });
}
refresh();
