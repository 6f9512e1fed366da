// The critical paths of the slowest jobs, as `mecsim explain` lists them.

function getStepColor(step) {
  const colors = {upload: SKY, queue: VERMILION, batch: ORANGE, compute: BLUE, download: GREEN, cold_start: PURPLE};
  return colors[step] ?? {no_route: TEXT_COLOR, retry_delay: "#f0e442"}[step] ?? "#9aa5b1";
}

function drawSlowestJobs(point, {policy, run_id, slowest_jobs: steps}) {
  const getLane = ({job_id, arrival_s}) => `job ${job_id}, at ${formatNumber(arrival_s)} s`;
  const toSpan = row => ({
    lane: getLane(row),
    start_s: row.start_s,
    finish_s: row.end_s,
    caption: row.resource ?? row.step,
    text: `${row.workload}, ${row.step}${row.resource ? ` at ${row.resource}` : ""}` +
      (row.slowdown_s > 0 ? `, with ${formatQuantity("time", row.slowdown_s)} lost to sharing` : ""),
  });
  const kinds = [...groupBy(steps, row => row.step)].map(([label, rows]) => {
    const color = getStepColor(label), isDark = [BLUE, VERMILION, GREEN, TEXT_COLOR].includes(color);
    return {label, color, textColor: isDark ? "#fff" : TEXT_COLOR, spans: rows.map(toSpan)};
  });
  const length = findFiniteMax(steps.map(row => row.end_s));
  const workloads = getUniqueValues(steps.map(row => row.workload));
  const limits = findDelayLimits([point], workloads.length === 1 ? workloads[0] : null, [length]);
  return {
    ...createSpanChart(getUniqueValues(steps.map(getLane)), kinds, "Time since the job arrived", length, limits),
    records: () => steps.map(row => ({policy, run_id, ...row})),
    note: joinSentences(`The completed jobs of run ${run_id}, each along its critical path.`, limits.note,
      `For details, run: mecsim explain DATABASE ${run_id} ${steps[0].job_id}`),
  };
}

function createSlowestJobsCard(point) {
  const details = (point.detail?.policies ?? []).filter(detail => detail.slowest_jobs.length);
  return details.length && createCard({title: "Slowest jobs", size: "wide", choices: [createPolicyChoice(details)]},
    detail => drawSlowestJobs(point, detail));
}
