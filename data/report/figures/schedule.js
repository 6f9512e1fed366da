// The schedule of one job of several tasks.

// A span is {lane, start_s, finish_s, text, caption}, and a kind is {label, color, textColor, spans}.
function createSpanChart(labels, kinds, title, length, limits = {shown: []}) {
  const unit = chooseUnit("time", [length]);
  const datasets = kinds.filter(kind => kind.spans.length).map(kind => ({
    label: kind.label,
    backgroundColor: kind.color,
    textColor: kind.textColor,
    borderColor: "#fff",
    borderWidth: kind.spans.length > 200 ? 0 : 0.5,
    borderSkipped: false,
    pointStyle: "rect",
    grouped: false,
    categoryPercentage: 0.9,
    minBarLength: 1,
    data: kind.spans.map(span => ({x: [unit.of(span.start_s), unit.of(span.finish_s)], y: span.lane, span})),
  }));
  const drawCaptions = (chart, context) => datasets.forEach((dataset, index) => {
    if (!chart.isDatasetVisible(index)) return;
    chart.getDatasetMeta(index).data.forEach(({x, y, base}, i) => {
      const caption = dataset.data[i].span.caption;
      if (caption && 6 * caption.length + 4 < x - base)
        drawText(context, caption, (x + base) / 2, y, {color: dataset.textColor, size: 11, width: x - base - 4});
    });
  });
  const drawOverlay = (chart, context) => {
    drawCaptions(chart, context);
    drawLimits(chart, context, "x", limits, unit);
  };
  const options = {layout: {padding: {top: limits.shown.length ? LIMIT_LABEL_HEIGHT : 0}}};
  const end = findFiniteMax([length, ...limits.shown.map(limit => 1.04 * limit.value)]);
  const tooltip = ({raw: {span}}) => `${span.text}: ${unit.text(span.start_s)} to ${unit.text(span.finish_s)}`;
  const x = createAxis(unit.title(title), {min: 0, suggestedMax: unit.of(end)});
  return {
    chart: createChartConfig("bar", datasets, x, createCategoryAxis(labels), {labels, tooltip, drawOverlay, options}),
    height: getBarChartHeight(labels.length, 32) + 30,
  };
}

// Assigns overlapping tasks of a node to separate lanes, up to `limit`. `rows` are sorted by start time.
function assignLanes(node, rows, limit) {
  const freeAt = [];
  return rows.map(row => {
    let lane = freeAt.findIndex(time => time <= row.start_s * (1 + 1e-7));
    if (lane < 0) lane = freeAt.length < limit ? freeAt.length : freeAt.indexOf(findFiniteMin(freeAt));
    freeAt[lane] = Math.max(freeAt[lane] ?? 0, row.finish_s);
    const text = row.task ?? formatCount(row.tasks, "task");
    return {...row, lane: lane ? `${node} (${lane + 1})` : node, text, caption: row.task};
  });
}

function drawSchedule(details, detail) {
  const [job] = detail.job, isMerged = detail.schedule[0].position === null;
  const nodes = [...groupBy(detail.schedule, row => row.node)];
  const spans = nodes.flatMap(([node, rows]) => assignLanes(node, rows, isMerged ? 1 : Math.floor(48 / nodes.length)));
  const chain = new Set(detail.chain.map(row => row.position));
  const kinds = [
    {label: isMerged ? "tasks" : "task", color: SKY, textColor: TEXT_COLOR,
      spans: spans.filter(s => !chain.has(s.position))},
    {label: "on the chain that ended last", color: BLUE, textColor: "#fff",
     spans: spans.filter(span => chain.has(span.position))},
  ];
  const sameJob = details.map(each => each.job[0]).filter(other => other.job_id === job.job_id);
  const notes = [
    `Job ${job.job_id} of ${job.workload}, the first to end in the first replication:`,
    formatCount(job.tasks, "task"),
    `on ${formatCount(job.nodes, "node")}, computed after ${formatQuantity("time", job.length_s)}.`,
    nodes.length < job.nodes ? `The ${nodes.length} busiest nodes are shown.` : "",
    isMerged ? "Tasks that start within the same 1% of that time share a bar." : "",
    sameJob.length > 1 ? "The policies share one time axis." : "",
  ];
  const length = findFiniteMax(sameJob.map(other => other.length_s));
  return {
    ...createSpanChart(getUniqueValues(spans.map(span => span.lane)), kinds, "Time since the job arrived", length),
    records: () => detail.schedule.map(({position, ...row}) => ({policy: detail.policy, ...row})),
    note: notes.join(" "),
  };
}

function createScheduleCards(point) {
  const details = (point.detail?.policies ?? []).filter(detail => detail.schedule.length);
  if (!details.length) return [];
  const choices = [createPolicyChoice(details)];
  return [createCard({title: "Schedule of a job", choices}, detail => drawSchedule(details, detail))];
}
