// The answer: the verdicts of the service level objectives, and the best point.

const SEARCH_NOTE = "A search leaves a point inconclusive if its first runs suggest that it cannot be the best.";
const VERDICT_SYMBOLS = {pass: "✓", fail: "✗", inconclusive: "?"};

// An outcome is one policy at one point: {settings, policy, row, objectives, verdict, reason, isAnswer}. `row` is
// undefined if no run has finished, and `verdict` if there are no objectives.
function listOutcomes() {
  const getKey = ({point, policy}) => `${point} ${policy}`;
  const rows = new Map(study.points.flatMap(point => point.rows).map(row => [getKey(row), row]));
  const objectives = groupBy(study.objectives, getKey);
  return (study.verdicts.length ? study.verdicts : [...rows.values()]).map(source => ({
    point: source.point,
    settings: study.settingsByPoint.get(source.point) ?? [],
    policy: source.policy,
    row: rows.get(getKey(source)),
    objectives: objectives.get(getKey(source)) ?? [],
    verdict: source.verdict,
    reason: source.reason,
    replications: source.replications,
    isAnswer: Boolean(study.answer) && getKey(source) === getKey(study.answer),
  }));
}

// Returns the metrics that measure what a point consumes. That of a search, or else the cost, comes first.
function listExpenseMetrics() {
  const names = {cost: "cost", energy: "energy_j", carbon: "carbon_g"};
  const present = getPresentMetrics(study.points.flatMap(point => point.rows));
  return getUniqueValues([names[study.search?.minimize ?? "cost"], ...Object.values(names)].map(getMetric))
    .filter(metric => present.includes(metric));
}

const getExpense = ({row}, metric) => (row && metric ? getEstimate(row, metric).mean : null);

const formatOutcome = ({settings, policy}) =>
  [formatSettings(settings),
    (study.policies.length > 1 || !settings.length) && `policy ${policy}`].filter(Boolean).join(", ");

const getObjectiveDimension = ({metric}) => (metric.endsWith("_fraction") ? "fraction" : "time");

function formatObjectiveName({workload, metric}) {
  const name = formatPercentileName(metric).replaceAll("_", " ");
  return study.workloads.length ? `${workload}: ${name}` : name;
}

const formatObjectiveValue = (objective, value) =>
  (value === null ? "–" : value === Infinity ? "∞" : chooseUnit(getObjectiveDimension(objective), [value]).text(value));

const formatThreshold = objective =>
  `${objective.metric === "met_fraction" ? "≥" : "≤"} ${formatObjectiveValue(objective, objective.threshold)}`;

const createVerdictElement = (verdict, text = verdict) =>
  createElement("span", {className: `verdict ${verdict}`}, `${VERDICT_SYMBOLS[verdict]} ${text}`);

function formatHeadline(answer, outcomes, expenseMetric) {
  const superlative = expenseMetric ? `the lowest ${expenseMetric.title.toLowerCase()}` : null;
  if (study.search?.status === "running") return "The search has not finished. Its best point so far:";
  if (outcomes.length === 1)
    return {pass: "Every objective is met.", fail: "An objective is missed.",
            inconclusive: "The verdict is open. Add replications, or lengthen the runs."}[answer.verdict];
  if (answer.verdict === "fail") return "No point meets every objective. The nearest:";
  if (answer.verdict === "inconclusive")
    return "No point is shown to meet every objective. This one may, given more replications:";
  return superlative ? `Meets every objective at ${superlative}:` : "The first point that meets every objective:";
}

function listAnswerNotes(answer, outcomes, expenseMetric) {
  const {search} = study, countVerdicts = verdict => outcomes.filter(outcome => outcome.verdict === verdict).length;
  if (search)
    return [
      `The search took ${formatCount(search.run_count ?? study.runs, "run")} for ` +
        `${formatCount(search.point_count, "point")}${search.policy_count > 1 ? " and each policy" : ""}.`,
      ...(search.notes ?? "").split("\n"),
    ];
  const openCount = outcomes.filter(outcome => outcome.verdict === "inconclusive" &&
    getExpense(outcome, expenseMetric) < getExpense(answer, expenseMetric)).length;
  return [
    outcomes.length > 1 &&
      `Verdicts: ${Object.keys(VERDICT_SYMBOLS).map(verdict => `${countVerdicts(verdict)} ${verdict}`).join(", ")}.`,
    answer.verdict === "pass" && openCount &&
      `More replications could change the answer: lower ${expenseMetric.title.toLowerCase()} is inconclusive at ` +
        `${formatCount(openCount, "point")}.`,
  ];
}

function drawAnswer(answer, outcomes, expenseMetrics) {
  const formatExpense = metric => {
    const estimate = getEstimate(answer.row, metric), unit = chooseUnit(metric.dimension, [estimate.mean]);
    return formatEstimate(estimate.margin > 1e-6 * estimate.mean ? estimate : {...estimate, margin: null}, unit);
  };
  const facts = [
    ...answer.settings.map(({path, value}) => [path, value]),
    ["Policy", answer.policy],
    ...(study.answer.cost_per_hour ? [["Cost per hour", formatNumber(study.answer.cost_per_hour)]] : []),
    ...(answer.row ? expenseMetrics.map(metric => [`${metric.title} of a run`, formatExpense(metric)]) : []),
  ];
  const cells = objective => [
    formatObjectiveName(objective),
    formatThreshold(objective),
    formatObjectiveValue(objective, objective.value),
    objective.low === null ? "–" : [objective.low,
      objective.high].map(end => formatObjectiveValue(objective, end)).join(" to "),
    createVerdictElement(objective.verdict),
  ];
  return {
    content: createElement("div", {className: `answer ${answer.verdict}`},
      createElement("p", {}, formatHeadline(answer, outcomes, expenseMetrics[0])),
      createFactList(facts),
      createTable(["Objective", "Limit", "Value", "95% interval", "Verdict"], answer.objectives.map(cells))),
    note: joinSentences(answer.reason && `Reason: ${answer.reason}.`,
      ...listAnswerNotes(answer, outcomes, expenseMetrics[0])),
  };
}

// Shows the outcomes whose expense is nearest to the answer's. The CSV file has all.
function drawVerdicts(outcomes, expenseMetric) {
  const MAX_ROWS = 16, MAX_OBJECTIVES = 6, getOrder = outcome => getExpense(outcome, expenseMetric) ?? -1;
  const sorted = [...outcomes].sort((a, b) => getOrder(a) - getOrder(b));
  const answerIndex = sorted.findIndex(outcome => outcome.isAnswer);
  const start = Math.max(0, Math.min(answerIndex - MAX_ROWS / 2, sorted.length - MAX_ROWS));
  const shown = sorted.slice(start, start + MAX_ROWS);
  const names =
    getUniqueValues(shown.flatMap(outcome => outcome.objectives.map(formatObjectiveName))).slice(0, MAX_OBJECTIVES);
  const unit = expenseMetric &&
    chooseUnit(expenseMetric.dimension, shown.map(outcome => getExpense(outcome, expenseMetric)));
  const createObjectiveCell = objective =>
    (objective ? createVerdictElement(objective.verdict, formatObjectiveValue(objective, objective.value)) : "–");
  const cells = outcome => [
    ...outcome.settings.map(setting => setting.value),
    createPolicyCell(outcome.policy),
    ...(unit ? [unit.digits(getExpense(outcome, expenseMetric))] : []),
    String(outcome.replications ?? "–"),
    ...names.map(name => createObjectiveCell(outcome.objectives.find(each => formatObjectiveName(each) === name))),
    createVerdictElement(outcome.verdict, outcome.verdict + (outcome.reason ? ` (${outcome.reason})` : "")),
  ];
  const headings = [...study.paths.map(createPathHeading), "Policy", ...(unit ? [unit.title(expenseMetric.title)] : []),
                    "Replications", ...names, "Verdict"];
  const content = createTable(headings, shown.map(cells));
  content.tBodies[0].rows[answerIndex - start]?.classList.add("selected");
  return {
    content,
    records: () => sorted.flatMap(outcome => outcome.objectives.map(({point, ...objective}) => ({
      ...getSettingColumns(outcome),
      ...objective,
      ...(expenseMetric ? {[expenseMetric.name]: getExpense(outcome, expenseMetric)} : {}),
    }))),
    note: joinSentences("A verdict is pass or fail only if the whole 95% interval is on that side of the limit.",
      study.search && SEARCH_NOTE,
      shown.length < sorted.length && `${shown.length} of ${sorted.length} rows, around the answer.`),
  };
}

function createAnswerCards() {
  const outcomes = listOutcomes(), answer = outcomes.find(outcome => outcome.isAnswer);
  const expenseMetrics = listExpenseMetrics();
  const hasVerdicts = study.verdicts.length > 0;
  const title = outcomes.length === 1 ? "Verdict" : answer?.verdict === "pass" ? "Best point" : "Nearest point";
  return [
    answer && createCard({title, size: "wide"}, () => drawAnswer(answer, outcomes, expenseMetrics)),
    (hasVerdicts || expenseMetrics.some(metric => metric.name !== "energy_j")) &&
      createParetoCard(outcomes, expenseMetrics),
    hasVerdicts && (outcomes.length > 1 || !answer) &&
      createCard({title: "Verdicts", size: "wide"}, () => drawVerdicts(outcomes, expenseMetrics[0])),
  ];
}
