// A figure with its heading, selectors, buttons and caption.

// The selected option of each choice, which persists when the sweep point changes.
const selected = new Map();

// A choice is {label, options: [{text, value}]}. `draw` gets the selected value of each, and returns a `chart` with
// its `height`, or other `content`; `records`, a function that gives the rows of the CSV file; and a `note`.
// The card draws itself when `show` is called, since a chart takes its size from the page.
function createCard({title, size = "", choices = []}, draw) {
  const body = createElement("div"), caption = createElement("figcaption");
  const png = createElement("button", {title: "Save as an image"}, "PNG");
  const csv = createElement("button", {title: "Save the data, in base units"}, "CSV");
  const keys = choices.map(choice => `${title}\n${choice.label}`);
  const indices = choices.map(({options}, i) => Math.max(0, options.findIndex(o => o.text === selected.get(keys[i]))));
  let chart = null;

  function show() {
    const options = choices.map((choice, i) => choice.options[indices[i]]);
    const drawn = draw(...options.map(option => option.value));
    const fullTitle = [title, ...options.map(option => option.text)].join(", ");
    chart?.destroy();
    caption.textContent = drawn.note ?? "";
    png.hidden = !drawn.chart;
    csv.hidden = !drawn.records;
    png.onclick = () => savePng(chart, fullTitle);
    csv.onclick = () => saveCsv(drawn.records(), fullTitle);
    const content = drawn.content ?? createElement("canvas", {role: "img", ariaLabel: fullTitle});
    body.className = drawn.chart ? "plot" : "scrolls";
    body.style.height = drawn.chart ? `${drawn.height ?? 320}px` : "";
    body.replaceChildren(content);
    chart = drawn.chart ? new Chart(content, drawn.chart) : null;
  }

  const selectors = choices.map(({label, options}, i) => {
    if (options.length < 2) return null;
    return createSelector(label, options.map(option => option.text), indices[i], index => {
      indices[i] = index;
      selected.set(keys[i], options[index].text);
      show();
    });
  });
  const heading = createElement("div", {className: "heading"}, createElement("h3", {}, title), selectors, png, csv);
  const figure = createElement("figure", {className: size}, heading, body, caption);
  return {figure, show, close: () => chart?.destroy()};
}

const createChoice = (label, values, formatValue) =>
  ({label, options: values.map(value => ({text: formatValue(value), value}))});
const createWorkloadChoice = names => createChoice("Workload", [null, ...names], name => name ?? "all workloads");
const createPolicyChoice = details => createChoice("Policy", details, detail => detail.policy);

// A cell is content, or {content, className, colSpan}.
function createTable(headings, rows) {
  const cell = tag => value =>
    createElement(tag, {className: value.className ?? "", colSpan: value.colSpan ?? 1}, value.content ?? value);
  return createElement(
    "table",
    {},
    createElement("thead", {}, createElement("tr", {}, headings.map(cell("th")))),
    createElement("tbody", {}, rows.map(row => createElement("tr", {}, row.map(cell("td"))))),
  );
}

// `facts` are pairs of a name and a value.
const createFactList = facts => createElement("dl", {}, facts.map(([name, value]) =>
  createElement("div", {}, createElement("dt", {}, name), createElement("dd", {}, value.toLocaleString("en-US")))));

const createNumberCell = content => ({content, className: "number"});
