// Deadlines and the limits of objectives, as dashed lines across a chart.

const LIMIT_LABEL_HEIGHT = 16;

// A limit is {kind, workload, value}. Returns those that are `shown`, with their `text`, and a `note` on the rest.
// `getLimits` lists a point's limits; only those that all `points` share apply. One far above `values` is not shown.
function selectLimits(points, getLimits, dimension, workload, values) {
  const MAX_SHOWN = 4, MAX_RATIO = 5, getKey = limit => `${limit.kind} ${limit.value} ${limit.workload}`;
  const keySets = points.map(point => new Set(getLimits(point).map(getKey)));
  const shared = getLimits(points[0]).filter(limit =>
    (workload === null || limit.workload === workload) && keySets.every(keys => keys.has(getKey(limit))));
  const limits = [...groupBy(shared, limit => `${limit.kind} ${limit.value}`).values()].map(group => {
    const [{kind, value}] = group, isOwn = workload === null && group.length < study.workloads.length;
    const owners = isOwn ? ` (${truncateString(group.map(limit => limit.workload).join(", "), 24)})` : "";
    return {value, text: `${kind} ${formatQuantity(dimension, value)}${owners}`};
  }).slice(0, MAX_SHOWN);
  const maxValue = dimension === "time" && values.some(Number.isFinite) ? MAX_RATIO * findFiniteMax(values) : Infinity;
  const distant = limits.filter(limit => limit.value > maxValue).map(limit => limit.text);
  return {
    shown: limits.filter(limit => limit.value <= maxValue),
    note: distant.length ? `Beyond the scale: ${distant.join(", ")}.` : "",
  };
}

const listDeadlines = point =>
  point.deadlines.map(({workload, deadline_s}) => ({kind: "deadline", workload, value: deadline_s}));

// Returns the limits of the objectives whose metric `isSelected`. Every policy has the same.
const listObjectiveLimits = (point, isSelected, getKind) => point.objectives
  .filter(({policy, metric}) => policy === point.objectives[0].policy && isSelected(metric))
  .map(({workload, metric, threshold}) => ({kind: getKind(metric), workload, value: threshold}));

const isDelayMetric = metric => !isUserMetric(metric) && metric.name.endsWith("_delay_s");
const isLatencyMetric = metric => isDelayMetric(metric) || metric.name.endsWith("_token_s");

// `workload` is null for all together.
function findLimits(points, metric, workload, values) {
  const getLimits = point => [
    ...listObjectiveLimits(point, name => name.replace(".", "") === metric.name.replace(/_s$/, ""), () => "limit"),
    ...(isDelayMetric(metric) ? listDeadlines(point) : []),
  ];
  return selectLimits(points, getLimits, metric.dimension, workload, values);
}

// Returns the limits for a chart of the delays of single jobs.
function findDelayLimits(points, workload, values) {
  const getKind = name => `${formatPercentileName(name).split("_")[0]} limit`;
  const getLimits = point =>
    [...listObjectiveLimits(point, name => /^p[\d.]+_delay$/.test(name), getKind), ...listDeadlines(point)];
  return selectLimits(points, getLimits, "time", workload, values);
}

// `axis` is "x" or "y". On "x", the chart needs LIMIT_LABEL_HEIGHT of padding at its top.
function drawLimits(chart, context, axis, {shown}, unit) {
  const {left, right, top, bottom} = chart.chartArea, drawLabel = createLabelPainter(chart, context);
  for (const {value, text} of shown) {
    const pixel = chart.scales[axis].getPixelForValue(unit.of(value));
    context.setLineDash([6, 4]);
    drawLine(context, ...(axis === "x" ? [pixel, top, pixel, bottom] : [left, pixel, right, pixel]), TEXT_COLOR, 1);
    context.setLineDash([]);
    if (axis === "x")
      drawLabel([text], pixel, top, {gap: 1, directions: [[0, -1], [-1, -1], [1, -1], [1, 1], [-1, 1]]});
    else drawLabel([text], 0.8 * left + 0.2 * right, pixel, {gap: 1, directions: [[0, -1], [0, 1], [1, 1]]});
  }
}
