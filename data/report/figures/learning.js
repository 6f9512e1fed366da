// Learning curves, with the range over replications as a band.

const PHASES = {
  label: "Episodes",
  options: [{text: "validation", value: "test"}, {text: "training", value: "train"}],
};

// A curve is {style, columns, rows}, where `columns` identify its rows in the CSV file.
function drawCurves(curves, phase) {
  const datasets = curves.flatMap(({style, rows}) => {
    const line = column => rows.map(row => ({x: row.episode, y: row[`${phase}_${column}`]}));
    const shared = {showLine: true, pointRadius: rows.length > 1 ? 0 : 4};
    const edge = {...shared, pointRadius: 0, borderWidth: 0, backgroundColor: `${style.borderColor}2b`, order: 1};
    return [{...style, ...shared, data: line("reward")}, {...edge, data: line("lowest")},
            {...edge, data: line("highest"), fill: "-1"}];
  });
  const tooltip = ({dataset, raw}) => `${dataset.label}, episode ${raw.x}: ${formatNumber(raw.y)}`;
  const x = createAxis("Training episodes", {min: 0, max: findFiniteMax(curves.map(({rows}) => rows.at(-1).episode))});
  const source = phase === "test" ? "Evaluated without exploration, on jobs that training never sees."
                                  : "With exploration, averaged since the previous point.";
  return {
    chart: createChartConfig("scatter", datasets, x, createAxis("Reward of an episode"), {tooltip}),
    height: 360,
    records: () => curves.flatMap(({columns, rows}) => rows.map(row => ({...columns, ...row}))),
    note: source + (study.replications > 1 ? " A line is the mean over replications, and its band their range." : ""),
  };
}

const getLearners = point => (point.detail?.policies ?? []).filter(detail => detail.training.length);

const createCurve = (point, {policy, training}, style) =>
  ({style, columns: {...getSettingColumns(point), policy}, rows: training});

function createLearningCards(point) {
  const curves = getLearners(point).map(detail => createCurve(point, detail, getPolicyStyle(detail.policy)));
  if (!curves.length) return [];
  return [createCard({title: "Learning curves", choices: [PHASES]}, phase => drawCurves(curves, phase))];
}

function createSweptLearningCards(point) {
  return study.paths.map((path, pathIndex) => {
    const points = getPointsAlongPath(point, pathIndex).filter(each => getLearners(each).length);
    if (points.length < 2 || points.length > COLORS.length * DASHES.length) return null;
    const policies = getUniqueValues(points.flatMap(getLearners).map(detail => detail.policy));
    const choices = [createChoice("Policy", policies, policy => policy), PHASES];
    return createCard({title: `Learning curves by ${path}`, size: "wide", choices}, (policy, phase) => {
      const curves = points.flatMap((each, i) =>
        getLearners(each)
          .filter(detail => detail.policy === policy)
          .map(detail => createCurve(each, detail, {label: each.settings[pathIndex].value, ...getSeriesStyle(i)})),
      );
      return drawCurves(curves, phase);
    });
  });
}
