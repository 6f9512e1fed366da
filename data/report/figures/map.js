// A map of stations, devices, handovers and faults.

// Widens one axis, so that both have the same scale. At least `margin` pixels stay free on each side.
function createEqualScalesPlugin(xs, ys, margin = 32) {
  const [x, y] = [xs, ys].map(all =>
    ({middle: (findFiniteMin(all) + findFiniteMax(all)) / 2, span: findFiniteMax(all) - findFiniteMin(all)}));
  let fitted = "";
  const afterUpdate = chart => {
    const {width, height} = chart.chartArea, size = `${width} ${height}`;
    if (size === fitted || !(width > 0 && height > 0)) return;
    fitted = size;
    const perPixel = Math.max(x.span / Math.max(width - 2 * margin, 1), y.span / Math.max(height - 2 * margin, 1)) || 1;
    for (const [name, {middle}, pixels] of [["x", x, width], ["y", y, height]]) {
      chart.options.scales[name].min = middle - (perPixel * pixels) / 2;
      chart.options.scales[name].max = middle + (perPixel * pixels) / 2;
    }
    chart.update();
  };
  return {id: "equalScales", afterUpdate};
}

function createMapLayers({stations, devices, handovers, policies}) {
  const named = (rows, getName) => rows.map(row => ({...row, name: getName(row)}));
  const devicesThat = moves => named(devices.filter(row => row.moves === moves), row => `device${row.device}`);
  const faults = policies[0].faults.filter(row => row.x_m !== null && !row.kind.endsWith("_up"));
  const size = stations.length > 200 ? 3 : 6;
  return [
    {label: "fault", rows: named(faults, row => row.resource), color: VERMILION, style: "crossRot", radius: size + 5},
    {label: "station", rows: named(stations, row => row.name), color: TEXT_COLOR, style: "triangle",
      radius: size},
    {label: "handover", rows: named(handovers, row => row.node), color: ORANGE, style: "rectRot", radius: 2.5},
    {label: "fixed device", rows: devicesThat(0), color: GREEN, style: "rect", radius: 2.5},
    {label: "moving device, at its start", rows: devicesThat(1), color: BLUE, style: "circle", radius: 2},
  ].filter(layer => layer.rows.length);
}

function drawMap(detail) {
  const layers = createMapLayers(detail), rows = layers.flatMap(layer => layer.rows);
  const unit = chooseUnit("length", rows.flatMap(row => [row.x_m / 3, row.y_m / 3]));
  const datasets = layers.map(({label, rows: own, color, style, radius}) => ({
    label,
    data: own.map(row => ({x: unit.of(row.x_m), y: unit.of(row.y_m), name: row.name})),
    backgroundColor: color,
    borderColor: color,
    borderWidth: label === "fault" ? 2.5 : 0,
    pointStyle: style,
    pointRadius: radius,
  }));
  const ranges = detail.stations.length <= 50 ? detail.stations.filter(row => Number.isFinite(row.range_m)) : [];
  const links = detail.mec_links.filter(link => link.x_m !== null);
  const drawUnderlay = (chart, context) => {
    const at = (...metres) => ["x", "y"].map((name, i) => chart.scales[name].getPixelForValue(unit.of(metres[i])));
    clipToPlot(chart, context);
    context.fillStyle = `${SKY}1c`;
    for (const {x_m, y_m, range_m} of ranges) {
      context.beginPath();
      context.arc(...at(x_m, y_m), at(range_m, 0)[0] - at(0, 0)[0], 0, 2 * Math.PI);
      context.fill();
    }
    for (const link of links)
      drawLine(context, ...at(link.x_m, link.y_m), ...at(link.other_x_m, link.other_y_m), "#9aa5b1", 1);
  };
  // The axes keep their thickness, so that fitting the scales does not move them again.
  const ticks = {includeBounds: false, maxRotation: 0};
  const x =
    createAxis(unit.title("x"), {ticks, afterFit: scale => Object.assign(scale, {paddingLeft: 0, paddingRight: 0})});
  const y = createAxis(unit.title("y"), {ticks, afterFit: scale => (scale.width = 76)});
  const tooltip = ({dataset, raw}) => `${dataset.label}: ${raw.name}`;
  const chart = createChartConfig("scatter", datasets, x, y, {drawUnderlay, tooltip});
  chart.plugins.push(createEqualScalesPlugin(rows.map(row => unit.of(row.x_m)), rows.map(row => unit.of(row.y_m))));
  const notes = [
    "Up to 2,000 stations and devices, and about 1,000 handovers of the first run.",
    layers[0].label === "fault" ? "A fault of a server, a radio or an uplink is marked at its station." : "",
    ranges.length ? "Discs are radio ranges." : "",
    links.length ? "Lines are MEC links." : "",
  ];
  return {
    chart,
    height: 620,
    records: () => layers.flatMap(layer => layer.rows.map(({name, x_m, y_m}) => ({kind: layer.label, name, x_m, y_m}))),
    note: notes.join(" "),
  };
}
