// Each metric against each swept value, with the other swept values as selected.

// Numeric values get a numeric scale; others are evenly spaced. Returns the axis and each point's position on it.
function createSweepAxis(points, pathIndex) {
  const settings = points.map(point => point.settings[pathIndex]);
  const numbers = settings.map(setting => setting.number);
  const isNumeric = numbers.every(Number.isFinite) && getUniqueValues(numbers).length === numbers.length;
  const positions = isNumeric ? numbers : numbers.map((_, i) => i);
  const low = findFiniteMin(positions), high = findFiniteMax(positions), sorted = [...positions].sort((a, b) => a - b);
  const isLog = isNumeric && low > 0 && high / low >= 16 && sorted[(sorted.length - 1) >> 1] < (low + high) / 4;
  const pad = isLog ? (high / low) ** 0.06 : (high - low) * 0.06 || 1;
  const range = isLog ? {type: "logarithmic", min: low / pad, max: high * pad} : {min: low - pad, max: high + pad};
  const texts = new Map(positions.map((position, i) => [position, truncateString(settings[i].value, 20)]));
  return {positions, x: createAxisWithTicks(study.paths[pathIndex], sorted, position => texts.get(position), range)};
}

function drawSweep(points, pathIndex, metric, workload) {
  const {positions, x} = createSweepAxis(points, pathIndex);
  const entries = points.flatMap((point, i) =>
    (workload === null ? point.rows : point.workloadRows.filter(row => row.workload === workload)).map(row => ({
      point, row, x: positions[i], estimate: getEstimate(row, metric),
    })),
  );
  const means = entries.map(entry => entry.estimate.mean);
  const unit = chooseUnit(metric.dimension, means), limits = findLimits(points, metric, workload, means);
  for (const entry of entries) entry.mark = convertToMark(entry.estimate, unit, metric);
  const lines = [...groupBy([...entries].sort((a, b) => a.x - b.x), entry => entry.row.policy)];
  const datasets = lines.map(([policy, line]) => ({
    ...getPolicyStyle(policy),
    ...getHollowStyle(getPolicyStyle(policy).borderColor, line.map(entry => isBiased(entry.row, metric))),
    showLine: true,
    pointRadius: line.length > 30 ? 2.5 : 4,
    clip: false,
    data: line.map(entry => ({x: entry.x, y: entry.mark.value})),
    intervals: line.map(entry => ({y: entry.mark.interval})),
  }));
  const infinite = entries.filter(entry => entry.estimate.mean === Infinity);
  const biased = entries.filter(entry => isBiased(entry.row, metric) && entry.mark.value !== null);
  const drawOverlay = (chart, context) => {
    const {scales} = chart, getLineIndex = entry => lines.findIndex(([policy]) => policy === entry.row.policy);
    const isVisible = entry => chart.isDatasetVisible(getLineIndex(entry));
    drawIntervals(chart, context);
    drawLimits(chart, context, "y", limits, unit);
    for (const entry of infinite.filter(isVisible)) {
      const row = getLineIndex(entry), style = {color: datasets[row].borderColor, size: 18, weight: 600};
      drawText(context, "∞", scales.x.getPixelForValue(entry.x), chart.chartArea.top + 8 + 11 * row, style);
    }
    const drawLabel = createLabelPainter(chart, context);
    for (const {row, x, mark} of biased.filter(isVisible))
      drawLabel([formatLosses(row)], scales.x.getPixelForValue(x), scales.y.getPixelForValue(mark.value),
        {color: getPolicyStyle(row.policy).borderColor, directions: [[0, -1], [1, 0], [-1, 0], [0, 1]]});
  };
  const tooltip = ({datasetIndex, dataIndex}) => {
    const {row, point, estimate} = lines[datasetIndex][1][dataIndex];
    const losses = row.has_heavy_losses ? `, ${formatLosses(row)}` : "";
    return `${row.policy} at ${point.settings[pathIndex].value}: ${formatEstimate(estimate, unit)}${losses}`;
  };
  const y = createMetricAxis(metric, unit, entries.map(entry => entry.mark), limits.shown);
  const others = points[0].settings.filter((_, i) => i !== pathIndex);
  const overloaded = entries.filter(entry => entry.row.overloaded !== null);
  const formatEntry = ({point, row}) => `${row.policy} at ${point.settings[pathIndex].value}`;
  return {
    chart: createChartConfig("scatter", datasets, x, y, {tooltip, drawOverlay}),
    height: 280,
    records: () => entries.map(({point, row}) => createEstimateRecord(point, row, metric)),
    note: joinSentences(
      others.length && `With ${formatSettings(others)}.`,
      infinite.length && "∞: lost jobs reach this percentile.",
      biased.length && HOLLOW_NOTE,
      limits.note,
      overloaded.length && `Overloaded: ${truncateString(overloaded.map(formatEntry).join(", "), 200)}.`),
  };
}

function createSweepCards(point) {
  const workloadMetrics = getPresentMetrics(point.workloadRows);
  return study.paths.flatMap((path, pathIndex) => {
    const points = getPointsAlongPath(point, pathIndex), rows = points.flatMap(each => each.rows);
    if (points.length < 2) return [];
    const formatTitle = title => (study.paths.length > 1 ? `${title} by ${path}` : title);
    const secondaryMetrics = getPresentMetrics(rows, "secondary");
    return [
      ...getPresentMetrics(rows, "primary").map(metric => {
        const choices = [createWorkloadChoice(workloadMetrics.includes(metric) ? study.workloads : [])];
        return createCard({title: formatTitle(metric.title), choices},
          workload => drawSweep(points, pathIndex, metric, workload));
      }),
      secondaryMetrics.length &&
        createCard({title: formatTitle("Other metrics"), choices: [createMetricChoice(secondaryMetrics)]},
          metric => drawSweep(points, pathIndex, metric, null)),
    ];
  });
}
