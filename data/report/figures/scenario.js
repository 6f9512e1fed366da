// The study's configuration, failures and warnings.

function createScenarioCards() {
  const options = Object.entries(study.arguments).flatMap(([name, values]) => values.map(text => `--${name} ${text}`));
  const text = (title, content) =>
    createCard({title, size: "wide"}, () => ({content: createElement("pre", {}, content)}));
  return [text("Scenario file", study.scenario_text), options.length && text("Options", options.join("\n"))];
}

function createHeaderElements() {
  const facts = [
    ["Policies", study.policies.length],
    ["Sweep points", study.paths.length ? study.points.length : null],
    ["Replications", study.search ? null : study.replications],
    ["Runs", study.done],
    ["Jobs", study.jobs],
    ["Tasks", study.tasks > study.jobs ? study.tasks : null],
    ["Network", study.network === "ns3" ? "ns-3" : "flow model"],
  ].filter(([, value]) => value !== null);
  return [
    createElement("p", {}, `Study ${study.id} · ${study.started_at} · mecsim ${study.version}`),
    createElement("h1", {}, study.scenario),
    createFactList(facts),
  ];
}

const createNotice = (heading, text, kind = "") =>
  createElement("p", {className: `notice ${kind}`}, createElement("strong", {}, heading), ` ${text}`);

function createRunNotices() {
  const created = study.notes.map(({status, policy, settings, run_id, runs, message}) => {
    const where = settings.length ? ` at ${formatSettings(settings)}` : "";
    const which = `run ${run_id}${runs > 1 ? ` and ${runs - 1} more` : ""}`;
    const text = `${policy}${where}, ${which}: ${message}`;
    return status === "failed" ? createNotice("Failed:", text, "failed") : createNotice("Warning:", text);
  });
  const omittedCount = (study.notes[0]?.notes ?? 0) - study.notes.length;
  if (omittedCount) created.push(createNotice(`${omittedCount} more`, "are in the column message of the view runs."));
  return created;
}

const createStatusNotices = () => [
  study.done < study.runs &&
    createNotice("Unfinished:", `${study.done} of ${study.runs} runs are done, and only they are shown.`),
  study.has_trace_split && createNotice("Held out:",
    "every policy is measured on the second half of the trace; agents train on the first half."),
].filter(Boolean);
