// The style and the building blocks of all charts.

const TEXT_COLOR = "#1d2733", MUTED_COLOR = "#5a6674", GRID_COLOR = "#e9edf1";

// Okabe and Ito's colours, which people with colour blindness can tell apart. Markers and dashes vary as well.
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#555555"];
const [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY] = COLORS;
const MARKERS = ["circle", "rect", "triangle", "rectRot"];
const DASHES = [[], [7, 3], [2, 3]];

Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, color: MUTED_COLOR, locale: "en-US"});
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio);
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

function getSeriesStyle(index) {
  const color = COLORS[index % COLORS.length];
  return {
    borderColor: color,
    backgroundColor: color,
    borderWidth: 2,
    pointStyle: MARKERS[index % MARKERS.length],
    borderDash: DASHES[Math.floor(index / COLORS.length) % DASHES.length],
  };
}

// A policy looks the same in every figure.
const getPolicyStyle = policy => ({label: policy, ...getSeriesStyle(study.policies.indexOf(policy))});

const createAxis = (text, more = {}) =>
  ({type: "linear", title: {display: true, text}, grid: {color: GRID_COLOR}, ...more});

// Returns an axis with ticks only at `values`.
const createAxisWithTicks = (text, values, formatValue, more) =>
  createAxis(text, {
    afterBuildTicks: scale => (scale.ticks = values.map(value => ({value}))),
    ticks: {callback: formatValue, maxRotation: 0},
    ...more,
  });

// Returns a logarithmic axis from a round number below `low` to one above `high`.
function createLogAxis(text, low, high) {
  const steps = high / low > 1e3 ? [1] : [1, 2, 5], all = [];
  for (let power = Math.floor(Math.log10(low)) - 1; power <= Math.ceil(Math.log10(high)); power++)
    all.push(...steps.map(step => Number(`${step}e${power}`)));
  const values = all.filter((_, i) => !(all[i + 1] <= low) && !(all[i - 1] >= high));
  const range = {type: "logarithmic", min: values[0], max: values.at(-1)};
  return createAxisWithTicks(text, values, value => formatNumber(value), range);
}

const createCategoryAxis = (labels, more = {}) => ({
  type: "category",
  grid: {display: false},
  ticks: {autoSkip: labels.length > 60, color: TEXT_COLOR, callback: index => truncateString(labels[index])},
  ...more,
});

// `drawOverlay` and `drawUnderlay` paint on the chart. A dataset without a label is omitted from the legend and the
// tooltips.
function createChartConfig(type, datasets, x, y, settings = {}) {
  const {labels, legend = true, tooltip, drawOverlay, drawUnderlay, options} = settings;
  const createPaintHook = paint => chart => {
    chart.ctx.save();
    paint?.(chart, chart.ctx);
    chart.ctx.restore();
  };
  const hasLabel = item => datasets[item.datasetIndex].label !== undefined;
  return {
    type,
    data: {labels, datasets},
    plugins: [{id: "paint", beforeDatasetsDraw: createPaintHook(drawUnderlay),
      afterDatasetsDraw: createPaintHook(drawOverlay)}],
    options: {
      indexAxis: labels ? "y" : "x",
      scales: {x, y},
      interaction: {mode: "nearest", intersect: Boolean(labels)},
      plugins: {
        legend: {
          display: legend,
          position: "bottom",
          onClick: (_, item, {chart}) => toggleSeries(chart, item.datasetIndex),
          labels: {usePointStyle: true, boxWidth: 7, boxHeight: 7, color: TEXT_COLOR, filter: hasLabel},
        },
        tooltip: {filter: hasLabel, callbacks: {title: () => "", label: tooltip}},
      },
      ...options,
    },
  };
}

// Also toggles the unlabelled datasets after `first`, which draw its band.
function toggleSeries(chart, first) {
  const isShown = !chart.isDatasetVisible(first), datasets = chart.data.datasets;
  for (let i = first; i === first || (i < datasets.length && datasets[i].label === undefined); i++)
    chart.setDatasetVisibility(i, isShown);
  chart.update();
}

const getBarChartHeight = (rows, each = 28) => 64 + Math.min(rows * (rows > 14 ? 17 : each), 1000);
