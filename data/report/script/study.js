// The data that sim/report/html_data.c wrote, as objects.

// Turns each table, whose first row names its columns, into a list of objects.
function decodeTables(value) {
  if (Array.isArray(value) && Array.isArray(value[0]))
    return value.slice(1).map(row => Object.fromEntries(value[0].map((name, i) => [name, row[i]])));
  if (Array.isArray(value)) return value.map(decodeTables);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, decodeTables(part)]));
}

function readStudy() {
  const data = decodeTables(JSON.parse(document.getElementById("data").textContent));
  const swept = groupBy(data.swept, setting => setting.point);
  const details = new Map(data.details.map(detail => [detail.point, detail]));
  const byWorkload = groupBy(data.by_workload, row => row.point);
  const deadlines = groupBy(data.deadlines, row => row.point);
  const objectives = groupBy(data.objectives, row => row.point);
  const points = [...groupBy(data.comparison, row => row.point)].map(([index, rows]) => ({
    index,
    rows,
    workloadRows: byWorkload.get(index) ?? [],
    settings: swept.get(index) ?? [],
    deadlines: deadlines.get(index) ?? [],
    objectives: objectives.get(index) ?? [],
    detail: details.get(index),
  }));
  return {
    ...data.about[0],
    id: data.study_id,
    arguments: {set: JSON.parse(data.about[0].overrides), policy: JSON.parse(data.about[0].policies)},
    notes: data.notes.map(note => ({...note, settings: swept.get(note.point) ?? []})),
    metrics: data.metrics,
    search: data.search[0],
    answer: data.answer[0],
    verdicts: data.verdicts,
    objectives: data.objectives,
    settingsByPoint: swept,
    points,
    paths: points[0].settings.map(setting => setting.path),
    policies: getUniqueValues(data.comparison.map(row => row.policy)),
    workloads: getUniqueValues(data.by_workload.map(row => row.workload)),
  };
}

const study = readStudy();

const isUserMetric = ({name}) => name.startsWith("user:");
const getMetric = name => study.metrics.find(metric => metric.name === name);

// A metric is absent where the scenario makes it trivial. `role` is "primary", "secondary", or undefined for any.
const getPresentMetrics = (rows, role) => study.metrics.filter(metric =>
  (!role || metric.role === role) && rows.some(row => row[metric.name] && row[metric.name][0] !== null));

// Whether lost jobs make `metric` of `row` look better than it is.
const isBiased = (row, metric) => Boolean(metric.is_lowered_by_losses && row.has_heavy_losses);
const formatLosses = row => `${formatNumber(100 * row.lost_fraction[0], 2)}% lost`;

function getEstimate(row, metric, isDifference = false) {
  const [mean, low, high] = (row[metric.name] ?? Array(6).fill(null)).slice(isDifference ? 3 : 0);
  return {mean, low, high, margin: low === null ? null : Math.max(mean - low, high - mean)};
}

const formatSettings = settings => settings.map(setting => `${setting.path} = ${setting.value}`).join(", ");

// Returns the columns that identify a sweep point in a CSV file, named as in `mecsim compare --csv`.
const getSettingColumns = point => Object.fromEntries(point.settings.map(({path, value}) => [`set:${path}`, value]));

function createEstimateRecord(point, row, metric, isDifference = false) {
  const {mean, low, high} = getEstimate(row, metric, isDifference);
  return {
    ...getSettingColumns(point),
    policy: row.policy,
    ...(row.workload === null ? {} : {workload: row.workload}),
    metric: metric.name,
    replications: row.replications,
    ...(isDifference ? {against: row.against, difference: mean} : {mean}),
    low,
    high,
    ...(row.overloaded === null ? {} : {overloaded: row.overloaded}),
  };
}

// Returns `point`, and the points that differ from it only in the swept path at `pathIndex`.
const getPointsAlongPath = (point, pathIndex) =>
  study.points.filter(other => other.settings.every((s, i) => i === pathIndex || s.value === point.settings[i].value));
