// The network: its graph, a map if stations have positions, and tables of its parts.

function formatLink(rate, latency) {
  if (latency === null) return "none";
  return `${rate > 0 ? formatQuantity("rate", rate) : "varying rate"}, ${formatQuantity("time", latency)}`;
}

function createTopologyCards({detail}) {
  if (!detail) return [];
  const {cell_kinds, server_kinds, link_kinds} = detail;
  const cellRow = kind => [
    kind.first_name,
    ...[kind.cells, kind.devices, kind.servers].map(String),
    formatLink(kind.radio_bps, kind.radio_latency_s),
    formatLink(kind.uplink_bps, kind.uplink_latency_s),
  ];
  const serverRow = ({first_server, servers, group_name, cores, speed_hz}) =>
    [first_server, String(servers), group_name ?? "–", String(cores), formatQuantity("speed", speed_hz)];
  const linkRow = kind => [kind.first_link, String(kind.links), formatLink(kind.rate_bps, kind.latency_s)];
  const table = (title, headings, kinds, createRow) => kinds.length && createCard({title}, () => ({
    content: createTable(["First", "Count", ...headings], kinds.map(createRow)),
    records: () => kinds,
    note: kinds.length < 30 ? "" : "The first 30 kinds.",
  }));
  return [
    createGraphCard(detail),
    detail.stations.length && createCard({title: "Map", size: "wide"}, () => drawMap(detail)),
    table("Cells", ["Devices of its own", "Servers", "Radio", "Uplink"], cell_kinds, cellRow),
    table("Servers", ["Group", "Cores", "Speed"], server_kinds, serverRow),
    table("Wired links", ["Rate and latency"], link_kinds, linkRow),
  ];
}
