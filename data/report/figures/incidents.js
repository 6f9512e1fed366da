// Faults, empty batteries and handovers.

const INCIDENT_TITLES = new Map([
  ["handover", "Handovers"],
  ["node_down", "Node faults"],
  ["vertex_down", "Switch and cell faults"],
  ["link_down", "Link faults"],
  ["battery_empty", "Empty batteries"],
]);

// Pairs each fault with its repair. One that has none lasts until `end`.
function findOutages(faults, end) {
  const open = new Map(), outages = [];
  for (const {time_s, kind, resource} of faults)
    if (kind.endsWith("_up")) {
      if (open.has(resource)) Object.assign(open.get(resource), {finish_s: time_s, isRepaired: true});
      open.delete(resource);
    } else if (!open.has(resource)) {
      open.set(resource, {lane: resource, text: resource, kind, start_s: time_s, finish_s: end, isRepaired: false});
      outages.push(open.get(resource));
    }
  return outages;
}

function drawOutages({policy, faults}) {
  const end = 1.1 * faults.at(-1).time_s || 1, outages = findOutages(faults, end);
  const resources = getUniqueValues(outages.map(outage => outage.lane)), labels = resources.slice(0, 32);
  const shown = outages.filter(outage => labels.includes(outage.lane));
  const kinds = [
    {label: "down, then repaired", color: ORANGE, spans: shown.filter(outage => outage.isRepaired)},
    {label: "still down", color: VERMILION, spans: shown.filter(outage => !outage.isRepaired)},
  ];
  const isTruncated = faults.length >= 500 || labels.length < resources.length;
  return {
    ...createSpanChart(labels, kinds, "Time", end),
    records: () => faults.map(({time_s, kind, resource}) => ({policy, time_s, kind, resource})),
    note: `${isTruncated ? "The earliest faults in the" : "The"} first episode of the first replication.`,
  };
}

function createIncidentCards(point) {
  const details = point.detail?.policies ?? [], faulty = details.filter(detail => detail.faults.length);
  const getCount = (detail, kind) => detail.incident_counts.find(row => row.kind === kind)?.per_run ?? 0;
  const kinds = [...INCIDENT_TITLES.keys()].filter(kind => details.some(detail => getCount(detail, kind)));
  const cells = detail =>
    [createPolicyCell(detail.policy), ...kinds.map(kind => createNumberCell(formatNumber(getCount(detail, kind), 6)))];
  return [
    faulty.length && createCard({title: "Outages", choices: [createPolicyChoice(faulty)]}, drawOutages),
    kinds.length && createCard({title: "Incidents per run"}, () => ({
      content: createTable(["Policy", ...kinds.map(kind => createNumberCell(INCIDENT_TITLES.get(kind)))],
        details.map(cells)),
      records: () => details.flatMap(({policy, incident_counts}) => incident_counts.map(row => ({policy, ...row}))),
    })),
  ];
}
