// Task shares, energy and time by tier.

const TIERS = ["local", "edge", "cloud"];
const STAGES = ["upload", "wait", "compute", "download"];

// A stack is {label, color, values}, with a value for each label.
function createStackedBars(labels, stacks, title, dimension, range = {}, legend = stacks.length > 1) {
  const unit = chooseUnit(dimension, labels.map((_, i) => sumValues(stacks.map(stack => stack.values[i] ?? 0))));
  const datasets = stacks.map(({label, color, values}) => ({
    label, data: values.map(unit.of), backgroundColor: color, borderColor: "#fff", borderWidth: 0.5, pointStyle: "rect",
  }));
  const tooltip = ({dataset, datasetIndex, dataIndex}) =>
    `${labels[dataIndex]}, ${dataset.label}: ${unit.text(stacks[datasetIndex].values[dataIndex])}`;
  const x = createAxis(unit.title(title), {stacked: true, ...range});
  return {
    chart: createChartConfig("bar", datasets, x, createCategoryAxis(labels, {stacked: true}),
      {labels, tooltip, legend}),
    height: getBarChartHeight(labels.length) + (legend ? 30 : 0),
  };
}

function createTierCards(point) {
  const details = point.detail?.policies ?? [];
  const rows =
    details.flatMap(({policy, tiers}) => tiers.map(tier => ({...getSettingColumns(point), policy, ...tier})));
  const used = rows.filter(row => row.compute_s !== null), records = () => rows;
  const tiers = TIERS.filter(tier => rows.some(row => row.tier === tier));
  const isSpread = getUniqueValues(used.map(row => row.tier)).length > 1;

  const byTier = (column, ...more) => {
    const getValue = tier => detail => detail.tiers.find(row => row.tier === tier)?.[column] ?? null;
    const getColor = tier => [SKY, BLUE, ORANGE][TIERS.indexOf(tier)];
    const stacks = tiers.map(tier => ({label: tier, color: getColor(tier), values: details.map(getValue(tier))}));
    return {...createStackedBars(details.map(detail => detail.policy), stacks, ...more), records};
  };
  const byStage = tier => {
    const shown = used.filter(row => row.tier === tier), colors = [SKY, VERMILION, BLUE, GREEN];
    const stacks = STAGES.map((label, i) => ({label, color: colors[i], values: shown.map(row => row[`${label}_s`])}));
    const hasDags = details.some(detail => detail.job.length);
    const note = hasDags ? "Under a planner, upload includes the wait for a task's predecessors." : "";
    return {...createStackedBars(shown.map(row => row.policy), stacks, "Mean time of a part", "time"), records, note};
  };
  const busiestFirst = [...groupBy(used, row => row.tier)]
    .sort((a, b) => sumValues(b[1].map(row => row.share)) - sumValues(a[1].map(row => row.share)))
    .map(([tier]) => tier);
  return [
    isSpread &&
      createCard({title: "Shares by tier"}, () => byTier("share", "Share of the tasks", "fraction", {max: 100})),
    isSpread && rows.some(row => row.energy_j > 0) &&
      createCard({title: "Energy by tier"}, () => byTier("energy_j", "Energy of transfers and computation", "energy")),
    used.length &&
      createCard({title: "Where the time goes", choices: [createChoice("Tier", busiestFirst, String)]}, byStage),
  ];
}
