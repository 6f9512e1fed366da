// Means with their 95% intervals, and paired differences.

const INTERVAL_NOTE = "± covers the 95% interval over replications. The p99 is that of all their jobs together.";
const OVERLOAD_NOTE = "An overloaded run's backlog keeps growing, so its results get worse with a longer duration.";
const LOST_NOTE = "Lost jobs are left out of the mean delay, and count as infinite in the p99.";
const PARENTHESES_NOTE = "A value in (parentheses) is too low to compare, because over 1% of the jobs were lost.";
const HOLLOW_NOTE = "Hollow: too low to compare, because over 1% of the jobs were lost.";

function formatOverloadNote(rows) {
  const policies = getUniqueValues(rows.filter(row => row.overloaded !== null).map(row => row.policy));
  return policies.length ? `Overloaded: ${policies.join(", ")}.` : "";
}

function createPolicyCell(policy) {
  const swatch = createElement("span", {className: "swatch"});
  swatch.style.background = getPolicyStyle(policy).borderColor;
  return {content: [swatch, policy]};
}

// A long path may wrap after its dots.
const createPathHeading = path =>
  ({content: path.split(/(?<=\.)/).flatMap(part => [part, createElement("wbr")]), className: "path"});

function createEstimateCells({mean, low, high, margin}, metric, unit, isDifference, hasBias) {
  const isSignificant = isDifference && !hasBias && low !== null && (low > 1e-12 || high < -1e-12);
  // The margin of a proportion never prints as 0.
  const shownMargin = metric.dimension === "fraction" ? Math.ceil(margin / unit.resolution) * unit.resolution : margin;
  const sign = !isDifference ? "" : mean > 0 ? "+" : mean === -Infinity ? "-" : "";
  const text = sign + unit.digits(mean);
  return [
    createNumberCell(hasBias && mean !== null ? createElement("span", {className: "biased"}, `(${text})`)
                                              : createElement(isSignificant ? "strong" : "span", {}, text)),
    {content: margin === null ? "" : `± ${unit.digits(shownMargin)}`, className: "interval"},
  ];
}

// Shows all sweep points if there are few, and otherwise the selected one. The CSV file always has all.
function createEstimateTable(title, selected, getRows, isShown, isDifference = false) {
  const all = study.points.flatMap(point => getRows(point).map(row => ({point, row})));
  const shown = all.length <= 40 ? all : all.filter(({point}) => point === selected);
  if (!shown.length) return null;
  const rows = shown.map(({row}) => row), hasWorkloads = rows[0].workload !== null;
  const metrics = getPresentMetrics(all.map(({row}) => row)).filter(isShown);
  if (!metrics.length) return null;
  const units = metrics.map(metric => chooseUnit(metric.dimension, rows.map(row => getEstimate(row, metric).mean)));
  const headings = [...study.paths.map(createPathHeading), "Policy", ...(hasWorkloads ? ["Workload"] : [])];
  const hasOverloads = rows.some(row => row.overloaded !== null);
  if (hasOverloads) headings.push("Overloaded");
  headings.push(...metrics.map(({title}, i) => ({content: units[i].title(title), className: "metric", colSpan: 2})));
  const hasBias = (point, row, metric) => isBiased(row, metric) ||
    (isDifference && isBiased(point.rows.find(other => other.policy === row.against), metric));
  const cells = ({point, row}) => [
    ...point.settings.map(setting => setting.value),
    createPolicyCell(row.policy),
    ...(hasWorkloads ? [row.workload] : []),
    ...(hasOverloads ? [row.overloaded ?? "–"] : []),
    ...metrics.flatMap((metric, i) =>
      createEstimateCells(getEstimate(row, metric, isDifference), metric, units[i], isDifference,
        hasBias(point, row, metric))),
  ];
  const notes = [study.replications > 1 ? INTERVAL_NOTE : "One replication gives no interval."];
  if (isDifference) notes.push("Replications are paired, on the same jobs. Bold where the interval excludes 0.");
  if (metrics.some(metric => metric.name === "lost_fraction")) notes.push(LOST_NOTE);
  if (shown.some(({point, row}) => metrics.some(metric => hasBias(point, row, metric)))) notes.push(PARENTHESES_NOTE);
  if (hasOverloads) notes.push(OVERLOAD_NOTE);
  return createCard({title, size: "wide"}, () => ({
    content: createTable(headings, shown.map(cells)),
    records: () => all.flatMap(({point, row}) => metrics.map(m => createEstimateRecord(point, row, m, isDifference))),
    note: notes.join(" "),
  }));
}

function drawMetricBars(point, metric) {
  const estimates = point.rows.map(row => getEstimate(row, metric)), means = estimates.map(({mean}) => mean);
  const unit = chooseUnit(metric.dimension, means), limits = findLimits([point], metric, null, means);
  const marks = estimates.map(each => convertToMark(each, unit, metric));
  const labels = point.rows.map(row => row.policy), colors = labels.map(policy => getPolicyStyle(policy).borderColor);
  const biases = point.rows.map(row => isBiased(row, metric));
  const dataset = {
    label: metric.title,
    data: marks.map(mark => mark.value),
    backgroundColor: colors.map((color, i) => (biases[i] ? "#fff" : `${color}cc`)),
    borderColor: colors,
    borderWidth: biases.map(hasBias => (hasBias ? 1.5 : 0)),
    borderSkipped: false,
    intervals: marks.map(mark => ({x: mark.interval})),
    intervalColor: TEXT_COLOR,
  };
  const drawOverlay = (chart, context) => {
    const {left, right} = chart.chartArea;
    drawIntervals(chart, context);
    drawLimits(chart, context, "x", limits, unit);
    point.rows.forEach((row, i) => {
      if (!biases[i] && means[i] !== Infinity) return;
      const end = marks[i].value === null ? left : chart.getDatasetMeta(0).data[i].x, isInside = end > right - 90;
      const text = [means[i] === Infinity && "∞", row.lost_fraction && formatLosses(row)].filter(Boolean).join(", ");
      drawText(context, text, isInside ? left + 8 : end + 10, chart.scales.y.getPixelForValue(i),
        {align: "left", color: VERMILION, weight: 600, hasHalo: true});
    });
  };
  const x = createMetricAxis(metric, unit, marks, limits.shown, {beginAtZero: true});
  const tooltip = ({dataIndex}) => `${labels[dataIndex]}: ${formatEstimate(estimates[dataIndex], unit)}`;
  const direction = metric.role === "primary" && !isUserMetric(metric) &&
    `${metric.is_higher_better ? "Higher" : "Lower"} is better.`;
  const options = {layout: {padding: {top: limits.shown.length ? LIMIT_LABEL_HEIGHT : 0}}};
  return {
    chart: createChartConfig("bar", [dataset], x, createCategoryAxis(labels),
      {labels, legend: false, tooltip, drawOverlay, options}),
    height: getBarChartHeight(labels.length) + options.layout.padding.top,
    records: () => point.rows.map(row => createEstimateRecord(point, row, metric)),
    note: joinSentences(direction, biases.includes(true) && HOLLOW_NOTE, limits.note, formatOverloadNote(point.rows)),
  };
}

const createMetricChoice = metrics => createChoice("Metric", metrics, metric => metric.title);

function createComparisonCards(point) {
  const paired = each => each.rows.filter(row => row.against !== null);
  const references = getUniqueValues(study.points.flatMap(paired).map(row => row.against));
  const reference = references.length === 1 ? references[0] : "the first policy";
  const isLoadMetric = metric => metric.role === "secondary" && !isLatencyMetric(metric);
  return [
    createEstimateTable("Means", point, each => each.rows, metric => !isLoadMetric(metric)),
    createEstimateTable("Throughput and utilization", point, each => each.rows, isLoadMetric),
    createEstimateTable("By workload", point, each => each.workloadRows, () => true),
    createEstimateTable(`Differences from ${reference}`, point, paired, metric => metric.role === "primary", true),
  ];
}

function createPolicyCards(point) {
  if (point.rows.length < 2) return [];
  const secondaryMetrics = getPresentMetrics(point.rows, "secondary");
  return [
    ...getPresentMetrics(point.rows, "primary").map(metric =>
      createCard({title: metric.title, size: "small"}, () => drawMetricBars(point, metric))),
    secondaryMetrics.length &&
      createCard({title: "Other metrics", size: "small", choices: [createMetricChoice(secondaryMetrics)]},
        metric => drawMetricBars(point, metric)),
  ];
}
