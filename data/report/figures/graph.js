// The network as a graph, with its nodes and links coloured by utilization.

const NODE_SHAPES = new Map([
  ["cloud", {style: "rectRot", scale: 1.5}],
  ["cell with servers", {style: "rect", scale: 1.25}],
  ["cell", {style: "circle", scale: 0.9}],
  ["switch", {style: "triangle", scale: 0.9}],
  ["mesh", {style: "star", scale: 1}],
]);
const IDLE_COLOR = "#d5dbe2", MAX_NAMED_NODES = 60, MAX_DRAWN_SPOKES = 100, LEGEND_WIDTH = 160;

// The scale is absolute, so that a colour means the same in every report. Its lightness falls from 50% on.
function getUtilizationColor(utilization) {
  const STOPS = [[171, 208, 235], [90, 165, 205], [244, 205, 90], [232, 120, 45], [150, 15, 25]];
  const position = Math.min(utilization, 1) * (STOPS.length - 1);
  const index = Math.min(Math.floor(position), STOPS.length - 2);
  return `rgb(${STOPS[index].map((low, i) => Math.round(low + (position - index) * (STOPS[index + 1][i] - low)))})`;
}

const formatPercent = fraction => (fraction > 0 && fraction < 0.005 ? "<1%" : `${Math.round(100 * fraction)}%`);

const getPeakUtilization = node =>
  (node.cell || node.cloud ? Math.max(node.serverUtilization ?? 0, node.radioUtilization ?? 0) : null);

// A measure gives each node a value, or null for none.
function listNodeMeasures(nodes) {
  const hasServers = nodes.some(node => node.cloud || node.cell?.servers);
  const hasRadios = nodes.some(node => node.cell?.has_radio);
  return [
    hasServers && hasRadios && {text: "the busier of servers and radio", getValue: getPeakUtilization},
    (hasServers || !hasRadios) && {text: "servers", getValue: node => node.serverUtilization},
    hasRadios && {text: "radio", getValue: node => node.radioUtilization},
    nodes.some(node => Number.isFinite(node.cell?.channel)) &&
      {text: "radio channel", getValue: node => node.cell?.channel ?? null, isChannel: true},
  ].filter(Boolean);
}

// Beyond the palette, hues are a golden angle apart.
const getChannelColor = channel => COLORS[channel - 1] ?? `hsl(${(137.5 * channel) % 360}, 60%, 55%)`;

function getNodeColor(node, measure) {
  const value = measure.getValue(node);
  if (value === null) return node.cell || node.cloud ? "#fff" : MUTED_COLOR;
  return measure.isChannel ? getChannelColor(value) : value ? getUtilizationColor(value) : IDLE_COLOR;
}

const listNodeFacts = ({serverUtilization, radioUtilization, cell}, measure) => [
  serverUtilization !== null && `servers ${formatPercent(serverUtilization)}`,
  radioUtilization !== null && `radio ${formatPercent(radioUtilization)}`,
  measure.isChannel && Number.isFinite(cell?.channel) && `channel ${cell.channel}`,
].filter(Boolean);

function describeNode(node, measure) {
  const {cell, cloud, name} = node, counts = [[cell?.devices, "device"], [(cell ?? cloud)?.servers, "server"]];
  return [
    cell && cell.name !== name ? `${name} (${cell.name})` : name,
    ...counts.filter(([count]) => count).map(pair => formatCount(...pair)),
    ...listNodeFacts(node, measure),
  ].join(", ");
}

const getEdgeName = (edge, nodes) => edge.name ?? `mesh links of ${nodes[edge.ends[0]].name}`;

function drawNode(context, kind, x, y, radius, color) {
  const {style, scale} = NODE_SHAPES.get(kind), borderWidth = radius >= 6 || kind === "mesh" ? 1.2 : 0.3;
  Object.assign(context, {fillStyle: color, strokeStyle: TEXT_COLOR, lineWidth: borderWidth});
  Chart.helpers.drawPoint(context, {pointStyle: style, radius: scale * radius, borderWidth}, x, y);
}

function drawFaultMark(context, x, y) {
  for (const [color, width] of [["#fff", 5], [TEXT_COLOR, 2]])
    for (const slope of [-5, 5]) drawLine(context, x - 5, y - slope, x + 5, y + slope, color, width);
}

function drawGraphLegend({chartArea}, context, {nodes, edges}, measure) {
  const left = chartArea.right + 24, BAR_HEIGHT = 100, style = {align: "left", color: MUTED_COLOR};
  let y = chartArea.top + 8;
  const addEntry = (text, drawMark) => {
    drawMark(left + 6, y);
    drawText(context, text, left + 20, y, style);
    y += 22;
  };
  drawText(context, "Utilization", left, y, {align: "left", weight: 600});
  for (let i = 0; i < BAR_HEIGHT; i++) {
    context.fillStyle = getUtilizationColor(1 - i / BAR_HEIGHT);
    context.fillRect(left, y + 18 + i, 12, 1.5);
  }
  for (const fraction of [1, 0.5, 0])
    drawText(context, formatPercent(fraction), left + 20, y + 18 + BAR_HEIGHT * (1 - fraction), style);
  y += BAR_HEIGHT + 40;
  addEntry("unused", (x, top) => drawLine(context, x - 6, top, x + 6, top, IDLE_COLOR, 10));
  for (const kind of [...NODE_SHAPES.keys()].filter(each => nodes.some(node => node.kind === each)))
    addEntry(kind, (x, top) => drawNode(context, kind, x, top, 6, kind === "switch" ? MUTED_COLOR : "#fff"));
  if ([...nodes, ...edges].some(each => each.hasFailed))
    addEntry("failed for a time", (x, top) => drawFaultMark(context, x, top));
  const channels = measure.isChannel ? getUniqueValues(nodes.map(measure.getValue)).filter(Number.isFinite) : [];
  for (const channel of channels.sort((a, b) => a - b).slice(0, 7))
    addEntry(`channel ${channel}`, (x, top) => drawLine(context, x - 6, top, x + 6, top, getChannelColor(channel), 10));
}

// Returns each edge's line in pixels. Parallel links lie side by side, and those of a crowded hub are stubs.
function computeEdgeLines({nodes, edges}, pixels, stubLength) {
  const degrees = groupBy(edges.flatMap(edge => edge.ends), end => end), lines = [];
  const isCrowdedHub = end => nodes[end].isHub && degrees.get(end).length > MAX_DRAWN_SPOKES;
  for (const parallel of groupBy(edges, ({ends}) => String([...ends].sort())).values()) {
    const ends = [...parallel[0].ends].sort((a, b) => isCrowdedHub(a) - isCrowdedHub(b));
    const isStub = isCrowdedHub(ends[1]);
    const [from, to] = ends.map(end => pixels[end]), length = getDistance(from, to) || 1;
    const [dx, dy] = isStub ? [0, Math.sign(to.y - from.y) || 1] : [(to.x - from.x) / length, (to.y - from.y) / length];
    const drawnLength = isStub ? stubLength : length;
    parallel.forEach((edge, i) => {
      const offset = Math.min(6, 18 / parallel.length) * (i - (parallel.length - 1) / 2);
      const x = from.x - offset * dy, y = from.y + offset * dx;
      const at = fraction => [x + fraction * drawnLength * dx, y + fraction * drawnLength * dy];
      lines.push({edge, hub: isStub ? ends[1] : null, length: drawnLength, at});
    });
  }
  return lines.sort((a, b) => a.edge.utilization - b.edge.utilization);
}

// A wedge joins each crowded hub to the nodes whose stubs lead to it.
function drawWedges(context, lines, pixels) {
  context.fillStyle = `${IDLE_COLOR}66`;
  for (const [hub, stubs] of groupBy(lines.filter(line => line.hub !== null), line => line.hub)) {
    const {x, y} = pixels[hub], tips = stubs.map(({at}) => at(1)).map(([tipX, tipY]) => ({x: tipX, y: tipY}));
    const {left, right, bottom: minY, top: maxY} = getBounds(tips), baseY = y < minY ? minY : maxY;
    context.fill(new Path2D(`M ${x} ${y} L ${left} ${baseY} L ${right} ${baseY} Z`));
  }
}

function drawEdges(context, lines, radius) {
  for (const {edge: {kind, utilization}, hub, at} of lines) {
    const width = hub === null ? Math.min(2, radius / 3) : 0.5 * radius;
    context.setLineDash(kind === "site" ? [2, 2] : []);
    const color = kind === "site" ? "#9aa5b1" : utilization ? getUtilizationColor(utilization) : IDLE_COLOR;
    drawLine(context, ...at(0), ...at(1), color, width * (utilization ? 1 + 2.5 * Math.min(utilization, 1) : 0.7));
  }
  context.setLineDash([]);
}

// A small graph gets every label that fits. A large one gets those of its clouds and of its busiest nodes and links.
function drawGraphLabels(chart, context, nodes, lines, pixels, radii, measure) {
  const BUSIEST_COUNT = 3, isSmall = nodes.length <= MAX_NAMED_NODES;
  const getBox = ({x, y}, i) => ({left: x - radii[i], right: x + radii[i], top: y - radii[i], bottom: y + radii[i]});
  const drawLabel = createLabelPainter(chart, context, isSmall ? pixels.map(getBox) : [], !isSmall);
  const getLoad = index => (measure.isChannel ? 0 : measure.getValue(nodes[index]) ?? 0);
  const isLandmark = index => nodes[index].isHub || nodes[index].kind === "cloud";
  const busiest = [...nodes.keys()].sort((a, b) => getLoad(b) - getLoad(a));
  const landmarks = busiest.filter(isLandmark).slice(0, 10);
  const others = busiest.filter(index => !landmarks.includes(index));
  const labelled = isSmall ? others.sort((a, b) => a - b) : others.slice(0, BUSIEST_COUNT).filter(getLoad);
  for (const index of [...landmarks, ...labelled]) {
    const name = truncateString(nodes[index].name, 20), {x, y} = pixels[index];
    // The direction that points farthest from the node's links comes first.
    const headings = lines.filter(({edge}) => edge.ends.includes(index)).map(({at}) => at(0.5))
      .map(([toX, toY]) => [toX - x, toY - y].map(offset => offset / (Math.hypot(toX - x, toY - y) || 1)));
    const getCrowding = ([dx, dy]) => findFiniteMax([-1, ...headings.map(([hx, hy]) => hx * dx + hy * dy)]);
    const directions = [[0, 1], [0, -1], [1, 0], [-1, 0]].sort((a, b) => getCrowding(a) - getCrowding(b));
    const options = {gap: 1.2 * radii[index] + 2, directions};
    const texts = isSmall || isLandmark(index) ? [name, ...listNodeFacts(nodes[index], measure)]
                                               : [`${name} ${formatPercent(getLoad(index))}`];
    if (!drawLabel(texts, x, y, options)) drawLabel([name], x, y, options);
  }
  const used = lines.filter(({edge, length}) => edge.utilization && (length > 40 || !isSmall)).reverse();
  const isFew = isSmall && used.length <= 40;
  for (const {edge, at} of isFew ? used : used.slice(0, BUSIEST_COUNT)) {
    const text = isFew ? formatPercent(edge.utilization)
                       : `${truncateString(getEdgeName(edge, nodes))} ${formatPercent(edge.utilization)}`;
    const options = isFew ? {directions: [[0, 0]]} : {gap: 7, directions: [[0, -1], [1, 0], [-1, 0]]};
    (edge.hasFailed ? [0.28, 0.72] : [0.45, 0.28, 0.72]).some(t => drawLabel([text], ...at(t), options));
  }
}

function paintGraph(chart, context, graph, points, spacing, measure) {
  const {x, y} = chart.scales, {nodes} = graph;
  const pixels = points.map(point => ({x: x.getPixelForValue(point.x), y: y.getPixelForValue(point.y)}));
  const pixelSpacing = x.getPixelForValue(spacing) - x.getPixelForValue(0);
  const lines = computeEdgeLines(graph, pixels, 0.52 * pixelSpacing), hasStubs = lines.some(line => line.hub !== null);
  const radius = Math.min(Math.max((hasStubs ? 0.27 : 0.33) * pixelSpacing, 2.5), 10);
  // Nodes of a rare kind are large enough to find.
  const nodesByKind = groupBy(nodes, node => node.kind);
  const radii = nodes.map(node => (nodesByKind.get(node.kind).length <= 20 ? Math.max(radius, 7) : radius));
  drawWedges(context, lines, pixels);
  drawEdges(context, lines, radius);
  nodes.forEach((node, i) =>
    drawNode(context, node.kind, pixels[i].x, pixels[i].y, radii[i], getNodeColor(node, measure)));
  for (const {at} of lines.filter(line => line.edge.hasFailed)) drawFaultMark(context, ...at(0.5));
  nodes.forEach((node, i) => node.hasFailed && drawFaultMark(context, pixels[i].x, pixels[i].y));
  drawGraphLabels(chart, context, nodes, lines, pixels, radii, measure);
  drawGraphLegend(chart, context, graph, measure);
}

// The datasets are invisible, and serve the tooltips.
function createGraphDatasets({nodes, edges}, points, measure) {
  const marks = [
    ...nodes.map((node, i) => ({kind: node.kind, ...points[i], text: describeNode(node, measure)})),
    ...edges.filter(edge => edge.kind !== "site").map(edge => ({
      kind: "link",
      ...getCentroid(edge.ends.map(end => points[end])),
      text: `${getEdgeName(edge, nodes)}: ${formatLink(edge.rate_bps, edge.latency_s)}, ` +
        formatPercent(edge.utilization),
      isHidden: edge.ends.some(end => nodes[end].isHub) && nodes.length > MAX_DRAWN_SPOKES,
    })).filter(mark => !mark.isHidden),
  ];
  return [...groupBy(marks, mark => mark.kind)].map(([label, data]) => ({label, data, pointRadius: 0}));
}

function formatGraphNote(detail, policyDetail, {nodes, edges}, usesPositions) {
  const cellCount = detail.cell_kinds[0]?.all_cells ?? 0, switchCount = detail.vertices[0]?.all_switches ?? 0;
  const hasStubs = nodes.some((node, index) =>
    node.isHub && edges.filter(edge => edge.ends.includes(index)).length > MAX_DRAWN_SPOKES);
  return joinSentences(
    "The first replication. A link has the utilization of its busier direction.",
    usesPositions && "Nodes are at their positions, unless they have none or would overlap.",
    edges.some(edge => edge.kind === "spoke") && "A line to a mesh stands for that node's busiest link in it.",
    hasStubs && "A line to the cloud above, or to the mesh below, is cut to a stub.",
    nodes.length > MAX_NAMED_NODES && "The busiest nodes and links are labelled.",
    edges.some(edge => edge.kind === "site") && "A dotted line joins a cell or a cloud to its site.",
    detail.cells.length < cellCount && `The first 2,000 of ${formatCount(cellCount, "cell")}.`,
    switchCount > 2001 && "The first 2,000 switches.",
    Math.max(detail.wired_links.length, detail.mec_links.length) >= MAX_GRAPH_LINKS && "The first 6,000 links.",
    policyDetail.link_utilizations.length >= MAX_LINK_UTILIZATIONS &&
      "Links beyond the busiest 8,000 count as unused.");
}

function listGraphRecords({nodes, edges}, policy) {
  return [
    ...nodes.filter(node => node.kind !== "mesh").map(({kind, name, serverUtilization, radioUtilization, cell}) => ({
      policy, kind, name, utilization: serverUtilization, radio_utilization: radioUtilization, channel: cell?.channel,
    })),
    ...edges.filter(edge => edge.kind !== "site").map(edge => ({
      policy, kind: "link", name: getEdgeName(edge, nodes), utilization: edge.utilization,
      vertex: nodes[edge.ends[0]].name, other_vertex: nodes[edge.ends[1]].name,
      rate_bps: edge.rate_bps, latency_s: edge.latency_s,
    })),
  ];
}

function drawGraph(detail, graph, policyDetail, measure, {points, usesPositions}) {
  const loaded = addUtilizations(graph, policyDetail), spacing = estimateSpacing(points), hidden = {display: false};
  const margin = graph.nodes.length <= MAX_NAMED_NODES ? 56 : 30;
  const chart = createChartConfig("scatter", createGraphDatasets(loaded, points, measure), hidden, {...hidden}, {
    legend: false,
    tooltip: ({raw}) => raw.text,
    drawUnderlay: (drawn, context) => paintGraph(drawn, context, loaded, points, spacing, measure),
    options: {layout: {padding: {right: LEGEND_WIDTH}}},
  });
  chart.plugins.push(createEqualScalesPlugin(points.map(point => point.x), points.map(point => point.y), margin));
  return {
    chart,
    height: points.length <= 8 ? 380 : points.length <= MAX_NAMED_NODES ? 600 : 720,
    records: () => listGraphRecords(loaded, policyDetail.policy),
    note: formatGraphNote(detail, policyDetail, graph, usesPositions),
  };
}

// Points with the same network share their layouts, which take up to a second.
const graphLayouts = new Map();

function getGraphLayout(graph, usesPositions) {
  const key = JSON.stringify(
    [usesPositions, graph.nodes.map(node => [node.position, node.isHub]), graph.edges.map(edge => edge.ends)]);
  if (!graphLayouts.has(key)) graphLayouts.set(key, computeGraphLayout(graph, usesPositions));
  return {points: graphLayouts.get(key), usesPositions};
}

function createGraphCard(detail) {
  const graph = buildGraph(detail);
  if (graph.nodes.length < 2) return null;
  const choices = [
    createPolicyChoice(detail.policies),
    createChoice("Nodes show", listNodeMeasures(graph.nodes), measure => measure.text),
    createChoice("Layout", hasPositions(graph) ? [true, false] : [false], value => (value ? "positions" : "hops")),
  ];
  return createCard({title: "Network graph", size: "wide", choices}, (policyDetail, measure, usesPositions) =>
    drawGraph(detail, graph, policyDetail, measure, getGraphLayout(graph, usesPositions)));
}
