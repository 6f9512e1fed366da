// The load of servers and links in a policy's first replication.

const LOAD_MEASURES = {
  label: "Show",
  options: [
    {text: "utilization", value: {column: 0, text: share => `${formatNumber(100 * share, 3)}%`}},
    {text: "queue length", value: {column: 1, text: tasks => `${formatNumber(tasks, 3)} tasks`}},
  ],
};

// One hue from light to dark, which is legible without colour vision.
const getHeatColor = share => `hsl(${200 + 16 * share}, 80%, ${97 - 75 * share}%)`;

function drawHeatLegend({chartArea}, context, topText) {
  const left = chartArea.right + 14, height = Math.min(chartArea.height, 160);
  for (let y = 0; y < height; y++) {
    context.fillStyle = getHeatColor(1 - y / height);
    context.fillRect(left, chartArea.top + y, 10, 1.5);
  }
  drawText(context, topText, left + 15, chartArea.top + 6, {align: "left", color: MUTED_COLOR, width: 66});
  drawText(context, "0", left + 15, chartArea.top + height - 6, {align: "left", color: MUTED_COLOR});
}

const parseLoadSamples = server => server.series.split(",").map(pair => pair.split(" ").map(Number));

const formatServersNote = ({load}) =>
  load.length < load[0].servers
    ? `${load.length} of ${formatCount(load[0].servers, "server")}, evenly from the busiest to the idlest. `
    : "";

// All policies share one scale of colour.
function drawLoad(details, detail, {column, text}) {
  const getPeak = server => findFiniteMax(parseLoadSamples(server).map(sample => sample[column]));
  const top = findFiniteMax(details.flatMap(each => each.load.map(getPeak))) || 1;
  const labels = detail.load.map(server => server.node), samples = detail.load.map(parseLoadSamples);
  const interval = detail.load[0].interval_s, length = interval * samples[0].length, unit =
    chooseUnit("time", [length]);
  const drawOverlay = (chart, context) => {
    const {left, top: y, width, height} = chart.chartArea, across = width / samples[0].length;
    const down = height / labels.length;
    samples.forEach((row, i) => row.forEach((sample, j) => {
      context.fillStyle = getHeatColor(sample[column] / top);
      context.fillRect(left + j * across, y + i * down + 0.5, across + 0.5, down - 1);
    }));
    drawHeatLegend(chart, context, text(top));
  };
  const x = createAxis(unit.title("Time"), {min: 0, max: unit.of(length), grid: {drawOnChartArea: false}});
  const options = {layout: {padding: {right: 96}}};
  return {
    chart: createChartConfig("bar", [{data: []}], x, createCategoryAxis(labels),
      {labels, legend: false, drawOverlay, options}),
    height: getBarChartHeight(labels.length, labels.length > 2 ? 28 : 48),
    records: () => samples.flatMap((row, i) => row.map(([utilization, queue_length], j) =>
      ({policy: detail.policy, node: labels[i], time_s: j * interval, utilization, queue_length}))),
    note: `${formatServersNote(detail)}The first replication, averaged over its episodes.` +
      (column === 0 && top > 1 ? " With sharing: none, a server can run more tasks than it has cores." : ""),
  };
}

function createUtilizationBars(detail, rows, getLabel, note) {
  const color = `${getPolicyStyle(detail.policy).borderColor}cc`;
  const stack = {label: "utilization", color, values: rows.map(row => row.utilization)};
  return {
    ...createStackedBars(rows.map(getLabel), [stack], "Utilization", "fraction"),
    records: () => rows.map(row => ({policy: detail.policy, ...row})),
    note,
  };
}

function createLoadCards(point) {
  const details = point.detail?.policies ?? [];
  const busy = details.filter(detail => detail.load.some(server => server.utilization > 0));
  const timed = busy.filter(detail => detail.load.every(server => server.series));
  const linked = details.filter(detail => detail.links.length);
  const logNote = timed.length ? "" : " Load over time needs --log tasks.";
  return [
    timed.length &&
      createCard({title: "Load per server over time", size: "wide",
        choices: [createPolicyChoice(timed), LOAD_MEASURES]},
           (detail, measure) => drawLoad(timed, detail, measure)),
    busy.length &&
      createCard({title: "Utilization of servers", choices: [createPolicyChoice(busy)]}, detail =>
        createUtilizationBars(detail, detail.load.map(({node, utilization}) => ({node, utilization})), row => row.node,
                        `${formatServersNote(detail)}The first replication.${logNote}`)),
    linked.length &&
      createCard({title: "Busiest links", choices: [createPolicyChoice(linked)]}, detail =>
        createUtilizationBars(detail, detail.links, row => `${row.link} ${row.direction}`, "The first replication.")),
  ];
}
