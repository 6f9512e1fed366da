// Cost, carbon or energy against tail delay, with the Pareto front.

// Returns those of `entries` that no other matches in both `x` and `y` and beats in one, by ascending `x`.
function findParetoFront(entries) {
  let lowestY = Infinity;
  return [...entries].sort((a, b) => a.x - b.x || a.y - b.y).filter(({y}) => y < lowestY && ((lowestY = y), true));
}

// A tail measure is {metric, getValue, getLimits}: an objective on a time, or a percentile of all jobs.
function listTailMeasures(outcomes) {
  const timed = study.objectives.filter(objective => getObjectiveDimension(objective) === "time");
  const ofObjectives = [...groupBy(timed, formatObjectiveName)].map(([title, results]) => ({
    metric: {name: "objective_delay_s", title, dimension: "time"},
    getValue: ({objectives}) => objectives.find(each => formatObjectiveName(each) === title)?.value ?? null,
    limits: getUniqueValues(results.map(result => result.threshold)).length > 1 ? []
      : [{value: results[0].threshold, text: `limit ${formatQuantity("time", results[0].threshold)}`}],
  }));
  const ofAllJobs = getPresentMetrics(outcomes.map(outcome => outcome.row).filter(Boolean))
    .filter(({name, title}) => /^p99+_delay/.test(name) && !ofObjectives.some(({metric}) => metric.title === title))
    .map(metric => ({metric, getValue: ({row}) => getEstimate(row, metric).mean, limits: []}));
  return [...ofObjectives, ...ofAllJobs];
}

function getOutcomeStyle({verdict, policy}) {
  if (!verdict) return getPolicyStyle(policy);
  const [color, pointStyle] =
    {pass: [GREEN, "circle"], fail: [VERMILION, "crossRot"], inconclusive: [ORANGE, "triangle"]}[verdict];
  return {label: verdict, borderColor: color, backgroundColor: color, borderWidth: 2, pointStyle};
}

// An entry without a finite tail lies on the top edge, and is never on the front.
function drawPareto(outcomes, expenseMetric, {metric, getValue, limits}) {
  const entries = outcomes.filter(outcome => outcome.row).map(outcome =>
    ({outcome, x: getExpense(outcome, expenseMetric),
      y: outcome.row.overloaded === null ? getValue(outcome) : Infinity}))
    .filter(({x, y}) => x !== null && y !== null);
  if (!entries.length) return {content: "No point has both values."};
  const front =
    findParetoFront(entries.filter(({outcome}) => !outcome.row.has_heavy_losses || outcome.verdict === "pass"));
  const xUnit = chooseUnit(expenseMetric.dimension, entries.map(({x}) => x));
  const finiteValues = [...entries.map(({y}) => y).filter(Number.isFinite), ...limits.map(limit => limit.value)];
  const yUnit = chooseUnit("time", limits.length ? [limits[0].value] : finiteValues);
  const hasInfinite = entries.some(({y}) => y === Infinity);
  const infiniteY = 1.25 * (findFiniteMax([0, ...finiteValues]) || 1);
  const toPoint = entry => ({x: xUnit.of(entry.x), y: yUnit.of(entry.y === Infinity ? infiniteY : entry.y), entry});
  const y =
    createMetricAxis(metric, yUnit, entries.map(entry => ({value: toPoint(entry).y})), limits, {beginAtZero: true});
  if (hasInfinite && y.type === "linear") y.max = yUnit.of(infiniteY);
  const toPlotted = entry => ({...toPoint(entry), ...(entry.y === Infinity ? {y: y.max} : {})});
  if (hasInfinite) y.ticks = {...y.ticks, callback: value => (value === y.max ? "∞" : formatNumber(value))};
  const datasets = [
    ...[...groupBy(entries, ({outcome}) => outcome.verdict ?? outcome.policy).values()].map(group =>
      ({...getOutcomeStyle(group[0].outcome), data: group.map(toPlotted), pointRadius: entries.length > 200 ? 2.5 : 4.5,
        clip: false})),
    {label: "Pareto front", data: front.map(toPoint), showLine: true, stepped: true, pointRadius: 0, pointStyle: "line",
     borderColor: TEXT_COLOR, borderWidth: 1.5, order: 1},
  ];
  const drawOverlay = (chart, context) => {
    drawLimits(chart, context, "y", {shown: limits}, yUnit);
    for (const entry of entries.filter(({outcome}) => outcome.isAnswer)) {
      const [left, top] = ["x", "y"].map(axis => chart.scales[axis].getPixelForValue(toPlotted(entry)[axis]));
      Object.assign(context, {strokeStyle: TEXT_COLOR, lineWidth: 2});
      context.stroke(new Path2D(`M ${left - 10} ${top} a 10 10 0 1 0 20 0 a 10 10 0 1 0 -20 0`));
      createLabelPainter(chart, context)([entry.outcome.verdict === "pass" ? "best" : "nearest"], left, top,
        {gap: 13, directions: [[0, 1], [-1, 0], [1, 0]]});
    }
  };
  const tooltip = ({raw: {entry}}) => [
    formatOutcome(entry.outcome),
    `${expenseMetric.title} ${xUnit.text(entry.x)}, ${metric.title} ${yUnit.text(entry.y)}` +
      (entry.outcome.row.has_heavy_losses ? `, ${formatLosses(entry.outcome.row)}` : ""),
  ];
  const x = createAxis(xUnit.title(`${expenseMetric.title} of a run`), {grace: "4%"}), onFront = new Set(front);
  return {
    chart: createChartConfig("scatter", datasets, x, y, {tooltip, drawOverlay}),
    height: 380,
    records: () => entries.map(entry => ({
      ...getSettingColumns(entry.outcome), policy: entry.outcome.policy, verdict: entry.outcome.verdict,
      [expenseMetric.name]: entry.x, delay_s: entry.y, is_on_front: Number(onFront.has(entry)),
    })),
    note: joinSentences("No other point is lower on both axes than one on the front.", study.search && SEARCH_NOTE,
      hasInfinite && "∞: the point is overloaded, or lost jobs reach this percentile."),
  };
}

function createParetoCard(outcomes, expenseMetrics) {
  const measures = listTailMeasures(outcomes);
  if (outcomes.length < 2 || !expenseMetrics.length || !measures.length) return null;
  const choices =
    [createMetricChoice(expenseMetrics), createChoice("Delay", measures, measure => measure.metric.title)];
  return createCard({title: `${expenseMetrics[0].title} against tail delay`, size: "wide", choices},
    (expenseMetric, measure) => drawPareto(outcomes, expenseMetric, measure));
}
