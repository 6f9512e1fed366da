// Canvas drawing that Chart.js lacks: text, lines and error bars.

const getFont = (size, weight = 400) => `${weight} ${size}px ${Chart.defaults.font.family}`;

// With `hasHalo`, a white outline keeps the text legible over lines.
function drawText(context, text, x, y, {align = "center", color = TEXT_COLOR, size = 12, weight, width, hasHalo} = {}) {
  Object.assign(context, {textAlign: align, textBaseline: "middle", fillStyle: color, font: getFont(size, weight)});
  if (hasHalo) {
    Object.assign(context, {strokeStyle: "#fff", lineWidth: 3, lineJoin: "round"});
    context.strokeText(text, x, y, width ?? 1e4);
  }
  context.fillText(text, x, y, width ?? 1e4);
}

function drawLine(context, x, y, toX, toY, color, width = 1.5) {
  Object.assign(context, {strokeStyle: color, lineWidth: width});
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(toX, toY);
  context.stroke();
}

// Returns a function that draws `lines` of text next to (x, y), and returns whether they fit. It tries the given
// directions, as [dx, dy], and avoids `obstacles`, which are boxes, and the labels that it has drawn. With
// `isOpaque`, a label covers what is behind it.
function createLabelPainter({chartArea}, context, obstacles = [], isOpaque = false) {
  const LINE_HEIGHT = 13, FONT_SIZE = 11, boxes = [...obstacles];
  const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return (lines, x, y, {gap = 8, directions = [[0, 1], [0, -1], [1, 0], [-1, 0]], color = TEXT_COLOR} = {}) => {
    context.font = getFont(FONT_SIZE, 600);
    const width = findFiniteMax(lines.map(line => context.measureText(line).width)) + 2;
    const height = LINE_HEIGHT * lines.length;
    const box = directions.map(([dx, dy]) => {
      const left = x + dx * (gap + width / 2) - width / 2, top = y + dy * (gap + height / 2) - height / 2;
      return {left, top, right: left + width, bottom: top + height};
    }).find(each => each.left >= chartArea.left && each.right <= chartArea.right && each.top >= 0 &&
                    each.bottom <= chartArea.bottom && !boxes.some(other => overlaps(each, other)));
    if (!box) return false;
    boxes.push(box);
    if (isOpaque) {
      Object.assign(context, {fillStyle: "#fff", strokeStyle: MUTED_COLOR, lineWidth: 0.5});
      for (const method of ["fillRect", "strokeRect"]) context[method](box.left, box.top - 1, width, height + 1);
    }
    lines.forEach((line, i) => drawText(context, line, box.left + width / 2, box.top + LINE_HEIGHT * (i + 0.5),
      {size: FONT_SIZE, color: i ? MUTED_COLOR : color, weight: i || lines.length === 1 ? 400 : 600, hasHalo: true}));
    return true;
  };
}

function clipToPlot({chartArea}, context) {
  context.beginPath();
  context.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
  context.clip();
}

// Converts an estimate to `unit`, as a value and an interval that is clamped to the metric's range.
function convertToMark({mean, low, high}, unit, metric) {
  const floor = ["reward", "decibels"].includes(metric.dimension) || isUserMetric(metric) ? -Infinity : 0;
  const ceiling = metric.dimension === "fraction" ? 1 : Infinity;
  const bounded = value => Math.min(Math.max(value, floor), ceiling);
  return {
    value: Number.isFinite(mean) ? unit.of(mean) : null,
    interval: low === null || high === Infinity ? null : [low, high].map(end => unit.of(bounded(end))),
  };
}

// Returns an axis that includes `marks`, their intervals and `limits`. It is logarithmic if they differ widely in size.
function createMetricAxis(metric, unit, marks, limits = [], more = {}) {
  const title = unit.title(metric.title), limitValues = limits.map(limit => unit.of(limit.value));
  const values = [...marks.map(mark => mark.value), ...limitValues];
  const low = findFiniteMin(values), high = findFiniteMax(values);
  if (isLatencyMetric(metric) && low > 0 && high / low > 12)
    return createLogAxis(title, low / 1.2, high * 1.2);
  const ends = [...marks.flatMap(mark => mark.interval ?? []), ...limitValues];
  const margin = limits.length && metric.dimension !== "fraction" ? 1.04 : 1;
  const range = ends.length ? {suggestedMin: findFiniteMin(ends), suggestedMax: margin * findFiniteMax(ends)} : {};
  return createAxis(title, {...range, ...more});
}

// A dataset's `intervals` hold, for each of its values, an optional [low, high] along x and along y.
function drawIntervals(chart, context) {
  const CAP = 4;
  const getPixel = scale => value => scale.getPixelForValue(Math.min(Math.max(value, scale.min), scale.max));
  chart.data.datasets.forEach((dataset, index) => {
    if (!chart.isDatasetVisible(index) || !dataset.intervals) return;
    const color = dataset.intervalColor ?? dataset.borderColor;
    chart.getDatasetMeta(index).data.forEach(({x, y}, i) => {
      const across = dataset.intervals[i].x?.map(getPixel(chart.scales.x)) ?? [];
      const upright = dataset.intervals[i].y?.map(getPixel(chart.scales.y)) ?? [];
      for (const end of across) {
        drawLine(context, x, y, end, y, color);
        drawLine(context, end, y - CAP, end, y + CAP, color);
      }
      for (const end of upright) {
        drawLine(context, x, y, x, end, color);
        drawLine(context, x - CAP, end, x + CAP, end, color);
      }
    });
  });
}

// The dataset options that draw a hollow marker wherever `flags` is true, and a dashed line to it.
const getHollowStyle = (color, flags) => ({
  pointBackgroundColor: flags.map(flag => (flag ? "#fff" : color)),
  segment: {borderDash: line => (flags[line.p0DataIndex] || flags[line.p1DataIndex] ? [2, 4] : undefined)},
});

const formatEstimate = ({mean, margin}, unit) =>
  unit.text(mean) + (margin === null ? "" : ` ± ${unit.text(margin, 2)}`);
