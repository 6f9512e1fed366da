// Builds the graph of a sweep point from its cells, switches, clouds and links.
//
// A node is {kind, name, cell, cloud, position, isHub}, where `cell` and `cloud` are rows of `cells` and `clouds`.
// A hub is linked to so many nodes that it says nothing about their arrangement. An edge is {kind, ends, names}: it is
// a "link", a "spoke" to the node that stands for a large mesh, or joins a node to its "site".

const MAX_EXPANDED_MESH_SIZE = 6, MAX_GRAPH_LINKS = 6000, MAX_LINK_UTILIZATIONS = 8000;

function getGeographicPosition({latitude_deg, longitude_deg}, meanLatitude) {
  if (latitude_deg === null || longitude_deg === null) return null;
  return {x: longitude_deg * Math.cos(meanLatitude * Math.PI / 180), y: latitude_deg};
}

function addNode(graph, node, vertex) {
  graph.nodes.push({position: null, isHub: false, ...node});
  if (vertex !== undefined) graph.indexes.set(vertex, graph.nodes.length - 1);
  return graph.nodes.length - 1;
}

// A cell or a cloud that is alone at a switch replaces it. Otherwise it gets a node next to its site.
function addAtSite(graph, vertex, isAlone, node) {
  const index = graph.indexes.get(vertex), site = graph.nodes[index];
  if (isAlone && !site.cell) Object.assign(site, node, {name: site.name, position: node.position ?? site.position});
  else graph.edges.push({kind: "site", ends: [addNode(graph, node), index], names: []});
}

function addNodes(graph, {cells, vertices, clouds}) {
  const latitudes = vertices.map(row => row.latitude_deg).filter(Number.isFinite);
  const isGeographic = latitudes.length > 0 && cells.every(cell => cell.x_m === null);
  const meanLatitude = sumValues(latitudes) / latitudes.length;
  const describeCell = cell => ({
    kind: cell.servers ? "cell with servers" : "cell",
    name: cell.name,
    cell,
    position: cell.x_m === null ? null : {x: cell.x_m, y: cell.y_m},
  });
  for (const cell of cells.filter(row => row.vertex === row.cell)) addNode(graph, describeCell(cell), cell.cell);
  for (const row of vertices) {
    const position = isGeographic ? getGeographicPosition(row, meanLatitude) : null;
    addNode(graph, {kind: row.kind, name: row.name, position, isHub: row.kind === "cloud"}, row.vertex);
  }
  for (const [vertex, sited] of groupBy(cells.filter(row => row.vertex !== row.cell), row => row.vertex))
    if (graph.indexes.has(vertex))
      for (const cell of sited) addAtSite(graph, vertex, sited.length === 1, describeCell(cell));
  for (const cloud of clouds) {
    const node = {kind: "cloud", name: cloud.group_name ?? "cloud", cloud};
    if (graph.indexes.has(cloud.vertex)) addAtSite(graph, cloud.vertex, true, node);
    else if (!vertices.length) addNode(graph, {...node, isHub: true}, "cloud");
  }
}

// Returns the links that `uplink` and `mec_links` stand for, as rows of `wired_links`.
function listImplicitLinks(graph, {cells, cell_kinds, mec_links}) {
  const uplinks = cells.filter(cell => cell.uplink_latency_s !== null && graph.indexes.has("cloud")).map(cell => ({
    link: `uplink${cell.cell}`, vertex: cell.cell, other_vertex: "cloud",
    rate_bps: cell.uplink_bps, latency_s: cell.uplink_latency_s,
  }));
  return [...uplinks, ...mec_links.map(({cell, other_cell, rate_bps, latency_s}) => (cell < 0
    ? {link: null, vertex: 0, other_vertex: cell_kinds[0].all_cells - 1, rate_bps, latency_s}
    : {link: `mec${cell}-${other_cell}`, vertex: cell, other_vertex: other_cell, rate_bps, latency_s}))];
}

function addMesh(graph, {vertex: first, other_vertex: last, rate_bps, latency_s}) {
  const members = [...graph.indexes].filter(([vertex]) => vertex >= first && vertex <= last);
  if (members.length > MAX_EXPANDED_MESH_SIZE) {
    const isHub = members.length === graph.nodes.filter(node => !node.isHub).length;
    const center = addNode(graph, {kind: "mesh", name: `mesh of ${(last - first + 1).toLocaleString("en-US")}`, isHub});
    for (const [, index] of members)
      graph.edges.push({kind: "spoke", ends: [index, center], names: [], rate_bps, latency_s});
    return;
  }
  members.forEach(([vertex, a], i) => members.slice(i + 1).forEach(([otherVertex, b]) => {
    const [node, other] = [graph.nodes[a], graph.nodes[b]];
    const names = [...(node.cell && other.cell ? [`mec${vertex}-${otherVertex}`] : []), `${node.name}-${other.name}`];
    graph.edges.push({kind: "link", ends: [a, b], names, rate_bps, latency_s});
  }));
}

function buildGraph(detail) {
  const graph = {nodes: [], edges: [], indexes: new Map()};
  addNodes(graph, detail);
  for (const row of detail.wired_links.length ? detail.wired_links : listImplicitLinks(graph, detail)) {
    const {link, rate_bps, latency_s} = row, ends = [row.vertex, row.other_vertex].map(end => graph.indexes.get(end));
    if (link === null) addMesh(graph, row);
    else if (!ends.includes(undefined)) graph.edges.push({kind: "link", ends, names: [link], rate_bps, latency_s});
  }
  return graph;
}

// Returns the utilization of the busiest link that each node has in a large mesh. Such links are named by their ends.
function findMeshUtilizations({nodes, edges, indexes}, linkRows) {
  const listedNames = new Set(edges.flatMap(edge => edge.names)), peaks = new Map();
  const indexesByName = new Map(nodes.map((node, index) => [node.name, index]));
  const findEnds = name => {
    const cells = /^mec(\d+)-(\d+)$/.exec(name);
    if (cells) return cells.slice(1).map(cell => indexes.get(Number(cell)));
    return [...name.matchAll(/-/g)]
      .map(({index}) => [name.slice(0, index), name.slice(index + 1)].map(end => indexesByName.get(end)))
      .find(ends => !ends.includes(undefined)) ?? [];
  };
  for (const {link, utilization} of linkRows.filter(row => !listedNames.has(row.link)))
    for (const end of findEnds(link)) peaks.set(end, Math.max(peaks.get(end) ?? 0, utilization));
  return peaks;
}

// Returns copies of the nodes and edges with one policy's utilizations, which are null for what a node lacks.
function addUtilizations(graph, {link_utilizations, server_utilizations, faults}) {
  const links = new Map(link_utilizations.map(row => [row.link, row.utilization]));
  const servers = new Map(server_utilizations.map(row => [row.cell ?? `cloud ${row.vertex}`, row.utilization]));
  const meshPeaks = findMeshUtilizations(graph, link_utilizations);
  const failedNames = new Set(faults.map(row => row.resource));
  const getServerKey = ({cell, cloud}) => (cloud ? `cloud ${cloud.vertex}` : cell?.servers ? cell.cell : null);
  return {
    nodes: graph.nodes.map(node => ({
      ...node,
      serverUtilization: getServerKey(node) === null ? null : servers.get(getServerKey(node)) ?? 0,
      radioUtilization: node.cell?.has_radio ? links.get(`radio${node.cell.cell}`) ?? 0 : null,
      hasFailed: failedNames.has(node.name),
    })),
    edges: graph.edges.map(edge => {
      const name = edge.names.find(each => links.has(each)) ?? edge.names[0];
      const utilization = (edge.kind === "spoke" ? meshPeaks.get(edge.ends[0]) : links.get(name)) ?? 0;
      return {...edge, name, utilization, hasFailed: edge.names.some(each => failedNames.has(each))};
    }),
  };
}
