// Saving a figure as an image or as CSV.

function saveBlob(blob, title, extension) {
  const name = `${study.scenario} ${title}`.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const link = createElement("a", {href: URL.createObjectURL(blob), download: `${name}.${extension}`});
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// As in `mecsim query --csv`: an apostrophe keeps a spreadsheet from taking text for a formula.
function formatCsvCell(value) {
  if (value === null || value === undefined) return "";
  if (typeof value === "number") return String(Number(value.toPrecision(12))).replace("Infinity", "Inf");
  const isFormula = /^ *[=+\-@\t\r\n]/.test(value) && !/^ *[+-]?\d*\.?\d+(e[+-]?\d+)?$/i.test(value);
  const text = isFormula ? `'${value}` : value;
  return /[,;"\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The byte-order mark tells spreadsheets that the file is UTF-8.
function saveCsv(records, title) {
  const names = getUniqueValues(records.flatMap(Object.keys));
  const lines = [names, ...records.map(record => names.map(name => record[name]))];
  const text = lines.map(cells => `${cells.map(formatCsvCell).join(",")}\n`).join("");
  saveBlob(new Blob(["\ufeff", text], {type: "text/csv"}), title, "csv");
}

function savePng(chart, title) {
  const scale = chart.currentDevicePixelRatio, margin = 12, heading = 28;
  const canvas = createElement("canvas", {
    width: (chart.width + 2 * margin) * scale,
    height: (chart.height + 2 * margin + heading) * scale,
  });
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(scale, scale);
  context.drawImage(chart.canvas, margin, margin + heading, chart.width, chart.height);
  drawText(context, title, margin, margin + 8, {align: "left", size: 14, weight: 600, width: chart.width});
  canvas.toBlob(blob => saveBlob(blob, title, "png"));
}
