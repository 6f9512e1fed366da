// Formats numbers for display. Data and CSV files stay in base units.

// Each unit's name and size, largest first.
const UNITS = {
  time: [["s", 1], ["ms", 1e-3], ["µs", 1e-6], ["ns", 1e-9]],
  energy: [["MJ", 1e6], ["kJ", 1e3], ["J", 1], ["mJ", 1e-3], ["µJ", 1e-6]],
  rate: [["Gbps", 1e9], ["Mbps", 1e6], ["kbps", 1e3], ["bps", 1]],
  speed: [["GHz", 1e9], ["MHz", 1e6], ["kHz", 1e3], ["Hz", 1]],
  length: [["km", 1e3], ["m", 1]],
  fraction: [["%", 0.01]],
  mass: [["t", 1e6], ["kg", 1e3], ["g", 1], ["mg", 1e-3]],
  jobRate: [["jobs/s", 1]],
  decibels: [["dB", 1]],
  number: [["", 1]],
  reward: [["", 1]],
};

const formatNumber = (value, digits = 4) =>
  Number.isFinite(value) ? value.toLocaleString("en-US", {maximumSignificantDigits: digits}) : "∞";

// Returns a unit for `values`, with enough decimals to show the smallest with three digits.
function chooseUnit(dimension, values) {
  const sizes = values.map(Math.abs).filter(size => size > 0 && size < Infinity);
  const largest = sizes.length ? findFiniteMax(sizes) : 1;
  const smallest = Math.max(sizes.length ? findFiniteMin(sizes) : 1, largest / 1e3);
  const [name, size] = UNITS[dimension].find(unit => largest >= unit[1]) ?? UNITS[dimension].at(-1);
  let decimals = Math.min(6, Math.max(0, 2 - Math.floor(Math.log10(smallest / size))));
  if (dimension === "fraction") decimals = sizes.some(share => share < 0.005 || (share > 0.995 && share < 1)) ? 2 : 1;
  if (dimension === "decibels") decimals = 1;
  if (dimension === "reward") decimals = 3;
  return {
    of: value => (value === null ? null : value / size),
    title: text => (name ? `${text} (${name})` : text),
    text: (value, digits) => `${formatNumber(value / size, digits)} ${name}`.trim(),
    resolution: size * 10 ** -decimals,
    digits: value => (Number.isFinite(value) ? (value / size).toFixed(decimals) : value === null ? "–" : "∞"),
  };
}

const formatPercentileName = name => name.replace(/^p(\d\d)(\d+)_/, "p$1.$2_");

const formatQuantity = (dimension, value) =>
  (value === Infinity ? "unlimited" : chooseUnit(dimension, [value]).text(value));
