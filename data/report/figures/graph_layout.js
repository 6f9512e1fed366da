// Places the nodes of a graph in the plane. Every layout is deterministic, and returns a point {x, y} for each node.

const getDistance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

const getCentroid = points =>
  ({x: sumValues(points.map(p => p.x)) / points.length, y: sumValues(points.map(p => p.y)) / points.length});

function getBounds(points) {
  const xs = points.map(p => p.x), ys = points.map(p => p.y);
  const [left, right, bottom, top] = [findFiniteMin(xs), findFiniteMax(xs), findFiniteMin(ys), findFiniteMax(ys)];
  return {left, right, bottom, top, width: right - left, height: top - bottom};
}

// Returns the point at `index` on a spiral that fills a disc around `center`, with neighbours `spacing` apart.
function getSpiralPoint(center, index, spacing = 1) {
  const GOLDEN_ANGLE = 2.39996, radius = 0.6 * spacing * Math.sqrt(index);
  return {x: center.x + radius * Math.cos(GOLDEN_ANGLE * index), y: center.y + radius * Math.sin(GOLDEN_ANGLE * index)};
}

// Returns the median distance from a point to its nearest neighbour, over a sample of the points.
function estimateSpacing(points) {
  const distances = points.filter((_, i) => i % Math.ceil(points.length / 100) === 0)
    .map(point => findFiniteMin(points.map(other => getDistance(point, other) || Infinity))).sort((a, b) => a - b);
  return Number.isFinite(distances[distances.length >> 1]) ? distances[distances.length >> 1] : 1;
}

// Returns the distinct neighbours of each node.
function listNeighbours(nodeCount, pairs) {
  const neighbours = Array.from({length: nodeCount}, () => new Set());
  for (const [a, b] of pairs) {
    neighbours[a].add(b);
    neighbours[b].add(a);
  }
  return neighbours.map(set => [...set]);
}

// Nodes without a path between them count as one hop further apart than the furthest that have one.
function computeHopCounts(neighbours) {
  const UNREACHED = 0xffff;
  let diameter = 0;
  const hopCounts = neighbours.map((_, source) => {
    const hops = new Uint16Array(neighbours.length).fill(UNREACHED), queue = [source];
    hops[source] = 0;
    for (const node of queue)
      for (const other of neighbours[node])
        if (hops[other] === UNREACHED) {
          hops[other] = hops[node] + 1;
          queue.push(other);
        }
    diameter = Math.max(diameter, hops[queue.at(-1)]);
    return hops;
  });
  for (const hops of hopCounts)
    for (let i = 0; i < hops.length; i++) hops[i] = Math.min(hops[i], diameter + 1);
  return {hopCounts, diameter};
}

// Returns a start for the stress layout: on each axis, the difference of the hop counts to two distant nodes.
function projectOnPivots(hopCounts) {
  const pivots = [], findFarthest = sources => {
    const distances = hopCounts.map(hops => findFiniteMin(sources.map(source => hops[source])));
    return distances.indexOf(findFiniteMax(distances));
  };
  while (pivots.length < 4) pivots.push(findFarthest(pivots.length ? pivots : [0]));
  return hopCounts.map((hops, i) => getSpiralPoint(
    {x: (hops[pivots[0]] - hops[pivots[1]]) / 2, y: (hops[pivots[2]] - hops[pivots[3]]) / 2}, i, 0.05));
}

// Stress minimization by gradient descent (Zheng, Pawar and Goodman, 2019), so that distances follow hop counts. The
// discs of `radii` around the nodes are then pushed apart.
function computeStressLayout(neighbours, radii) {
  const PAIR_BUDGET = 4e7, count = neighbours.length, {hopCounts, diameter} = computeHopCounts(neighbours);
  const roundCount = Math.min(Math.max(Math.round(PAIR_BUDGET / count ** 2), 6), 100);
  const hopLength = 2 * sumValues(radii) / count + 1, start = projectOnPivots(hopCounts);
  const xs = Float64Array.from(start, p => hopLength * p.x), ys = Float64Array.from(start, p => hopLength * p.y);
  const firstStep = (diameter + 1) ** 2;
  for (let round = 0; round < 2 * roundCount; round++) {
    const isSeparating = round >= roundCount, step = firstStep * (0.02 / firstStep) ** (round / (roundCount - 1));
    for (let i = 0; i < count; i++)
      for (let j = 0, hops = hopCounts[i]; j < i; j++) {
        const dx = xs[i] - xs[j], dy = ys[i] - ys[j], distance = Math.sqrt(dx * dx + dy * dy) || 1e-9;
        const minDistance = radii[i] + radii[j];
        if (isSeparating && distance >= minDistance) continue;
        const target = isSeparating ? minDistance : Math.max(hopLength * hops[j], minDistance);
        const shift = (isSeparating ? 1 : Math.min(step / hops[j] ** 2, 1)) * (distance - target) / (2 * distance);
        xs[i] -= shift * dx;
        ys[i] -= shift * dy;
        xs[j] += shift * dx;
        ys[j] += shift * dy;
      }
  }
  return start.map((_, i) => ({x: xs[i], y: ys[i]}));
}

// Turns the longest axis of `points` horizontal, and stretches it toward the shape of the chart.
function fitToLandscape(points) {
  const center = getCentroid(points), offsets = points.map(({x, y}) => [x - center.x, y - center.y]);
  const angle = Math.atan2(sumValues(offsets.map(([x, y]) => 2 * x * y)),
                           sumValues(offsets.map(([x, y]) => x * x - y * y))) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = offsets.map(([x, y]) => ({x: x * cos + y * sin, y: y * cos - x * sin}));
  const {width, height} = getBounds(turned), stretch = width > 0 ? Math.max(1, 1.7 * height / width) : 1;
  return turned.map(({x, y}) => ({x: stretch * x, y}));
}

// In a graph too large for names, the leaves of each node fill a disc around it, and only the rest is laid out.
function computeClusteredLayout(neighbours) {
  const MIN_CLUSTERED_COUNT = 60, FIRST_LEAF_INDEX = 3;
  const leafCounts = neighbours.map(others => others.filter(other => neighbours[other].length === 1).length);
  const isLeaf = node => neighbours.length > MIN_CLUSTERED_COUNT && neighbours[node].length === 1 &&
                         leafCounts[neighbours[node][0]] > 2;
  const core = [...neighbours.keys()].filter(node => !isLeaf(node));
  const coreIndexes = new Map(core.map((node, i) => [node, i]));
  const leaves = core.map(node => neighbours[node].filter(isLeaf));
  const radii = leaves.map(({length}) => (length ? 0.6 * Math.sqrt(length + FIRST_LEAF_INDEX) + 0.8 : 0.5));
  const centers = computeStressLayout(
    core.map(node => neighbours[node].filter(other => !isLeaf(other)).map(other => coreIndexes.get(other))), radii);
  const points = [];
  core.forEach((node, i) => {
    points[node] = centers[i];
    leaves[i].forEach((leaf, j) => (points[leaf] = getSpiralPoint(centers[i], j + FIRST_LEAF_INDEX)));
  });
  return fitToLandscape(points);
}

// With `isSerpentine`, every other row runs backward, so that consecutive nodes are always adjacent.
function computeGridLayout(count, isSerpentine) {
  const columnCount = count <= 20 ? count : Math.ceil(Math.sqrt(2.4 * count));
  return Array.from({length: count}, (_, i) => {
    const row = Math.floor(i / columnCount), column = i % columnCount;
    return {x: isSerpentine && row % 2 ? columnCount - 1 - column : column, y: -row};
  });
}

function computeHopLayout(neighbours) {
  const count = neighbours.length, isUnlinked = neighbours.every(({length}) => !length);
  const isChain = neighbours.every((others, i) => others.every(j => [1, count - 1].includes(Math.abs(i - j))));
  return isUnlinked || (isChain && count > 60) ? computeGridLayout(count, !isUnlinked)
                                               : computeClusteredLayout(neighbours);
}

// Moves each of `points`, in the given `order`, along a spiral until it is `spacing` from those before it.
function separatePoints(points, order, spacing) {
  const squares = new Map(), getKey = ({x, y}, dx = 0, dy = 0) =>
    (Math.floor(x / spacing) + dx) * 1e6 + Math.floor(y / spacing) + dy;
  const isFree = point => [-1, 0, 1].every(dx => [-1, 0, 1].every(dy =>
    (squares.get(getKey(point, dx, dy)) ?? []).every(other => getDistance(point, other) >= spacing)));
  const nextIndexes = new Map();
  for (const node of order) {
    const origin = points[node], key = getKey(origin);
    let index = nextIndexes.get(key) ?? 0;
    while (!isFree(points[node])) points[node] = getSpiralPoint(origin, ++index, spacing);
    nextIndexes.set(key, index);
    squares.set(getKey(points[node]), [...squares.get(getKey(points[node])) ?? [], points[node]]);
  }
  return points;
}

// A node without a position goes near the centroid of its neighbours.
function computePositionLayout(neighbours, positions) {
  const known = positions.filter(Boolean), center = getCentroid(known), {width, height} = getBounds(known);
  const points = positions.map(position => position ?? center), indexes = [...positions.keys()];
  const free = indexes.filter(node => !positions[node]);
  for (let round = 0; round < 50; round++)
    for (const node of free.filter(each => neighbours[each].length))
      points[node] = getCentroid(neighbours[node].map(other => points[other]));
  const spacing = (Math.max(width / 2, height) || 1) / Math.max(20, 2 * Math.sqrt(points.length));
  return separatePoints(points, [...indexes.filter(node => positions[node]), ...free], spacing);
}

// A hub goes to the centre if that is empty. Otherwise a cloud goes above the other nodes, and a mesh below.
function placeHub(node, others) {
  const {left, right, bottom, top, width, height} = getBounds(others), center = getCentroid(others);
  const size = Math.max(width / 2, height) || 1;
  if (others.every(point => getDistance(point, center) > size / 4)) return center;
  const gap = Math.max((size - height) / 2, size / 8);
  return {x: (left + right) / 2, y: node.kind === "cloud" ? top + gap : bottom - gap};
}

const hasPositions = ({nodes}) => nodes.filter(node => node.position).length > 1;

function computeGraphLayout({nodes, edges}, usesPositions) {
  const inner = [...nodes.keys()].filter(index => !nodes[index].isHub);
  const innerIndexes = new Map(inner.map((index, i) => [index, i]));
  const neighbours = listNeighbours(inner.length,
    edges.map(({ends}) => ends.map(end => innerIndexes.get(end))).filter(ends => !ends.includes(undefined)));
  const placed = usesPositions ? computePositionLayout(neighbours, inner.map(index => nodes[index].position))
                               : computeHopLayout(neighbours);
  const hubs = new Map();
  for (const node of nodes.filter(each => each.isHub))
    hubs.set(node, placed.length ? placeHub(node, [...placed, ...hubs.values()]) : {x: 0, y: 0});
  return nodes.map((node, index) => hubs.get(node) ?? placed[innerIndexes.get(index)]);
}
