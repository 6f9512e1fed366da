// DOM and array utilities. Strings enter the page only as text nodes.

function createElement(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.flat().filter(child => child !== null));
  return created;
}

// `options` are strings; `onChange` gets the selected index.
function createSelector(label, options, index, onChange) {
  const select = createElement("select", {}, options.map(text => createElement("option", {}, text)));
  select.selectedIndex = index;
  select.onchange = () => onChange(select.selectedIndex);
  return createElement("label", {}, label, select);
}

const getUniqueValues = values => [...new Set(values)];
const findFiniteMin = values => values.reduce((a, b) => (Number.isFinite(b) && b < a ? b : a), Infinity);
const findFiniteMax = values => values.reduce((a, b) => (Number.isFinite(b) && b > a ? b : a), -Infinity);
const sumValues = values => values.reduce((a, b) => a + b, 0);
const truncateString = (text, length = 28) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const joinSentences = (...sentences) => sentences.filter(Boolean).join(" ");
const formatCount = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

function groupBy(values, getKey) {
  const groups = new Map();
  for (const value of values) {
    const key = getKey(value);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(value);
  }
  return groups;
}
