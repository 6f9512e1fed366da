// Delay and load over time, and the reasons for which jobs were lost.

// Shades the times at which something was down, unless that is most of the time.
function drawOutageBands(chart, context, faults, unit) {
  const {left, right, top, bottom} = chart.chartArea, {x} = chart.scales;
  const drawLabel = createLabelPainter(chart, context);
  const outages = findOutages(faults, Infinity);
  if (outages.length > 20) return;
  for (const {text, start_s, finish_s} of outages) {
    const [start, end] =
      [start_s, finish_s].map(time => Math.min(Math.max(x.getPixelForValue(unit.of(time)), left), right));
    context.fillStyle = `${ORANGE}22`;
    context.fillRect(start, top, end - start, bottom - top);
    if (end > start)
      drawLabel([`${truncateString(text)} down`], (start + end) / 2, top, {gap: 1, directions: [[0, -1], [0, 1]]});
  }
}

// `series` are {label, color, getValue, isDashed}. `getValue` returns a row's value in the unit of the axis `y`.
function drawOverTime(detail, series, y, {drawOverlay, note}) {
  const rows = detail.timeline, end_s = rows.findLast(row => row.arrivals)?.end_s ?? rows.at(-1).end_s;
  const shown = rows.filter(row => row.start_s < end_s), unit = chooseUnit("time", [end_s]);
  const getTime = row => unit.of((row.start_s + row.end_s) / 2);
  const datasets = series.map(({label, color, getValue, isDashed}) => ({
    label, borderColor: color, backgroundColor: color, borderWidth: 1.5, borderDash: isDashed ? [4, 3] : [],
    showLine: true, pointRadius: 1, data: shown.map(row => ({x: getTime(row), y: getValue(row)})),
  }));
  const x =
    createAxis(unit.title("Time"), {min: unit.of(rows[0].start_s), max: unit.of(end_s), ticks: {includeBounds: false}});
  return {
    chart: createChartConfig("scatter", datasets, x, y, {
      tooltip: ({dataset, raw}) => `${dataset.label}: ${formatNumber(raw.y)} at ${formatNumber(raw.x)}`,
      drawUnderlay: (chart, context) => drawOutageBands(chart, context, detail.faults, unit),
      drawOverlay: (chart, context) =>
        drawOverlay?.(chart, context, row => chart.scales.x.getPixelForValue(getTime(row))),
      options: {layout: {padding: {top: LIMIT_LABEL_HEIGHT}}},
    }),
    records: () => rows.map(row => ({policy: detail.policy, ...row})),
    note: joinSentences("The first replication, with its warm-up.", note),
  };
}

function drawDelayOverTime(point, detail) {
  const values = detail.timeline.flatMap(row => [row.p50_delay_s, row.p99_delay_s]).filter(Number.isFinite);
  const unit = chooseUnit("time", values), limits = findDelayLimits([point], null, values);
  const toValue = delay_s => (Number.isFinite(delay_s) ? unit.of(delay_s) : null);
  const series = [
    {label: "p99", color: VERMILION, getValue: row => toValue(row.p99_delay_s)},
    {label: "p50", color: BLUE, getValue: row => toValue(row.p50_delay_s)},
  ];
  const y = createMetricAxis({...getMetric("p99_delay_s"), title: "Delay"}, unit,
    values.map(value => ({value: unit.of(value)})), limits.shown, {beginAtZero: true});
  const infinite = detail.timeline.filter(row => row.p99_delay_s === Infinity);
  const drawOverlay = (chart, context, getPixel) => {
    drawLimits(chart, context, "y", limits, unit);
    context.fillStyle = VERMILION;
    for (const row of infinite) context.fillRect(getPixel(row) - 2.5, chart.chartArea.top, 5, 5);
  };
  const note = joinSentences("Jobs count at their arrival.",
    infinite.length && "Marks at the top: over 1% were lost, so the p99 is infinite.", limits.note);
  return drawOverTime(detail, series, y, {drawOverlay, note});
}

function drawLoadOverTime(detail) {
  const getRate = column => row => (row.arrivals ? row.arrivals_per_s * row[column] / row.arrivals : 0);
  const series = [
    {label: "completed", color: GREEN, getValue: row => row.throughput_per_s, isDashed: true},
    {label: "arrived", color: MUTED_COLOR, getValue: row => row.arrivals_per_s},
    detail.timeline.some(row => row.late) && {label: "late", color: ORANGE, getValue: getRate("late")},
    detail.timeline.some(row => row.lost) && {label: "lost", color: VERMILION, getValue: getRate("lost")},
  ].filter(Boolean);
  return drawOverTime(detail, series, createAxis("Jobs per second", {beginAtZero: true}),
    {note: series.length > 2 && "Late and lost jobs count at their arrival."});
}

function drawLosses(point, details) {
  const reasons = getUniqueValues(details.flatMap(detail => detail.losses.map(row => row.loss_reason)));
  const getFraction = reason => ({losses, workloads}) =>
    (losses.find(row => row.loss_reason === reason)?.jobs ?? 0) / workloads[0].jobs;
  const stacks = reasons.map((reason, i) =>
    ({label: reason, color: COLORS[(i + 1) % COLORS.length], values: details.map(getFraction(reason))}));
  return {
    ...createStackedBars(details.map(detail => detail.policy), stacks, "Share of all jobs", "fraction", {}, true),
    records: () =>
      details.flatMap(({policy, losses}) => losses.map(row => ({...getSettingColumns(point), policy, ...row}))),
  };
}

function createTimelineCards(point) {
  const MIN_JOB_COUNT = 100, details = point.detail?.policies ?? [];
  const timed = details.filter(({timeline}) => timeline.length > 2 &&
    sumValues(timeline.map(row => row.arrivals)) >= MIN_JOB_COUNT);
  const choices = [createPolicyChoice(timed)];
  return [
    timed.length && createCard({title: "Delay over time", choices}, detail => drawDelayOverTime(point, detail)),
    timed.length && createCard({title: "Load over time", choices}, drawLoadOverTime),
  ];
}

function createLossCard(point) {
  const details = point.detail?.policies ?? [];
  return details.some(detail => detail.losses.length) &&
    createCard({title: "Why jobs were lost"}, () => drawLosses(point, details));
}
