// Distributions of delay, and energy against delay.

// Returns the histogram's buckets, each with the cumulative fraction of all jobs at its two bounds.
function accumulateBuckets(detail, workload) {
  const own = detail.workloads.find(each => each.workload === workload);
  const position = detail.workloads.length > 2 ? own?.position : -1;
  let count = 0;
  return detail.delays.filter(bucket => bucket.position === position).map(bucket => ({
    ...bucket,
    before: count / own.jobs,
    after: (count += bucket.jobs) / own.jobs,
  }));
}

function drawDistribution(point, workload, isTail) {
  const curves =
    point.detail.policies.map(detail => ({policy: detail.policy, buckets: accumulateBuckets(detail, workload)}));
  const buckets = curves.flatMap(curve => curve.buckets).filter(bucket => bucket.low_s > 0);
  if (!buckets.length) return {content: "No job was completed with a delay above 0."};
  const low = findFiniteMin(buckets.map(bucket => bucket.low_s)), high =
    findFiniteMax(buckets.map(bucket => bucket.high_s));
  const unit = chooseUnit("time", [high]), limits = findDelayLimits([point], workload, [high]);
  const limitValues = limits.shown.map(limit => limit.value);
  const start = findFiniteMin([low, ...limitValues]), end = findFiniteMax([high, ...limitValues.map(v => 1.04 * v)]);
  const percent = share => 100 * (isTail ? 1 - share : share);
  const datasets = curves.map(curve => ({
    ...getPolicyStyle(curve.policy),
    showLine: true,
    pointRadius: 0,
    data: curve.buckets
      .flatMap(({low_s, high_s, before, after}) => [[low_s, before], [high_s, after]])
      .map(([delay, share]) => ({x: unit.of(Math.max(delay, low)), y: percent(share)}))
      .filter(({y}) => !isTail || y > 0),
  }));
  const title = unit.title("Delay");
  const x = end / start > 30 ? createLogAxis(title, unit.of(start), unit.of(end))
                             : createAxis(title, {beginAtZero: true, suggestedMax: unit.of(end)});
  const drawOverlay = (chart, context) => drawLimits(chart, context, "x", limits, unit);
  const options = {layout: {padding: {top: limits.shown.length ? LIMIT_LABEL_HEIGHT : 0}}};
  const rarest = findFiniteMin([1, ...datasets.map(({data}) => data.at(-1)?.y)]);
  const y = isTail ? createLogAxis("Jobs that took longer (%)", rarest, 100)
                   : createAxis("Jobs done within it (%)", {min: 0, max: 100});
  const tooltip = ({dataset, raw}) => `${dataset.label}: ${formatNumber(raw.y)}% at ${formatNumber(raw.x, 3)}`;
  const record = policy => ({low_s, high_s, jobs, after}) =>
    ({...getSettingColumns(point), policy, workload, low_s, high_s, jobs, fraction_below_high: after});
  return {
    chart: createChartConfig("scatter", datasets, x, y, {tooltip, drawOverlay, options}),
    records: () => curves.flatMap(curve => curve.buckets.map(record(curve.policy))),
    note: joinSentences(isTail ? "A curve ends at the share of jobs that were lost, or at the slowest job."
                               : "Pooled over replications. Lost jobs keep a curve below 100%.", limits.note),
  };
}

function createTradeOffCard(point) {
  const metrics = getPresentMetrics(point.rows).filter(({name}) => name === "mean_delay_s" || name === "energy_j");
  if (metrics.length < 2 || point.rows.length < 2) return null;
  const [x, y] = metrics.map(metric => {
    const estimates = point.rows.map(row => getEstimate(row, metric));
    const unit = chooseUnit(metric.dimension, estimates.map(({mean}) => mean));
    const marks = estimates.map(each => convertToMark(each, unit, metric));
    return {marks, axis: createMetricAxis(metric, unit, marks),
            text: i => formatEstimate(estimates[i], unit)};
  });
  const datasets = point.rows.map((row, i) => ({
    ...getPolicyStyle(row.policy),
    ...getHollowStyle(getPolicyStyle(row.policy).borderColor, [row.has_heavy_losses]),
    clip: false,
    pointRadius: 6,
    pointHoverRadius: 8,
    data: [{x: x.marks[i].value, y: y.marks[i].value}],
    intervals: [{x: x.marks[i].interval, y: y.marks[i].interval}],
  }));
  const tooltip = ({dataset, datasetIndex}) => `${dataset.label}: ${x.text(datasetIndex)}, ${y.text(datasetIndex)}`;
  const drawOverlay = (chart, context) => {
    const drawLabel = createLabelPainter(chart, context);
    drawIntervals(chart, context);
    point.rows.forEach((row, i) => {
      const [marker] = chart.getDatasetMeta(i).data;
      if (row.has_heavy_losses && chart.isDatasetVisible(i) && !marker.skip)
        drawLabel([formatLosses(row)], marker.x, marker.y, {color: VERMILION, gap: 10});
    });
  };
  return createCard({title: "Energy against delay"}, () => ({
    chart: createChartConfig("scatter", datasets, x.axis, y.axis, {tooltip, drawOverlay}),
    records: () => point.rows.flatMap(row => metrics.map(metric => createEstimateRecord(point, row, metric))),
    note: joinSentences("The lower left is best. Energy is that of a whole run, with idle power.",
      point.rows.some(row => row.has_heavy_losses) && HOLLOW_NOTE),
  }));
}

function createDelayCards(point) {
  const details = point.detail?.policies ?? [];
  if (!details.some(detail => detail.delays.length && detail.workloads[0].jobs > 1)) return [];
  const names = getUniqueValues(details.flatMap(detail => detail.workloads.map(({workload}) => workload)));
  const choices = [createWorkloadChoice(names.length > 2 ? names.slice(1) : [])];
  return [
    createCard({title: "Distribution of delay", choices}, workload => drawDistribution(point, workload, false)),
    createCard({title: "Tail of delay", choices}, workload => drawDistribution(point, workload, true)),
  ];
}
