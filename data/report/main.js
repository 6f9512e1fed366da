// Renders the page, initially and whenever another sweep point is selected.

// `createCards` returns the cards for a sweep point. A card without data is omitted, or falsy.
const SECTIONS = [
  {title: "Answer", createCards: createAnswerCards},
  {title: "Comparison", createCards: createComparisonCards},
  {title: "Sweep", createCards: point => [...createSweepCards(point), ...createSweptLearningCards(point)]},
  {title: "Policies", isOfPoint: true, createCards: createPolicyCards},
  {title: "Learning", isOfPoint: true, createCards: createLearningCards},
  {title: "Delay", isOfPoint: true, createCards: point =>
    [...createTimelineCards(point), ...createDelayCards(point), createLossCard(point), createSlowestJobsCard(point)]},
  {title: "Energy and tiers", isOfPoint: true, createCards: point =>
    [createTradeOffCard(point), ...createTierCards(point)]},
  {title: "Load", isOfPoint: true, createCards: createLoadCards},
  {title: "Schedule", isOfPoint: true, createCards: createScheduleCards},
  {title: "Incidents", isOfPoint: true, createCards: createIncidentCards},
  {title: "Network", isOfPoint: true, createCards: createTopologyCards},
  {title: "Scenario", createCards: createScenarioCards},
];

let shownCards = [];

// In an unfinished study, the point with just one value changed may be missing.
function createPointSelectors(point) {
  return study.paths.map((path, i) => {
    const groups = groupBy(study.points, each => each.settings[i].value), values = [...groups.keys()];
    const isDetailed = value => groups.get(value).some(each => each.detail);
    const texts = values.map(value => (isDetailed(value) ? value : `${value} (means only)`));
    return createSelector(path, texts, values.indexOf(point.settings[i].value), index => {
      const candidates = groups.get(values[index]);
      showPoint(getPointsAlongPath(point, i).find(each => each.settings[i].value === values[index]) ?? candidates[0]);
      document.querySelectorAll("#bar select")[i].focus({preventScroll: true});
    });
  });
}

function showPoint(point) {
  const sections = SECTIONS
    .map(section => ({...section, id: section.title.split(" ")[0].toLowerCase()}))
    .map(section => ({...section, cards: section.createCards(point).filter(Boolean)}))
    .filter(section => section.cards.length);
  const sectionElement = ({id, title, isOfPoint, cards}) => createElement("section", {id},
    createElement("h2", {}, title, createElement("small", {}, isOfPoint ? formatSettings(point.settings) : "")),
    createElement("div", {className: "cards"}, cards.map(each => each.figure)));
  const links = sections.map(({id, title}) => createElement("a", {href: `#${id}`}, title));
  const gap =
    point.detail ? [] : [createNotice("Means only:", "to stay small, the report has no details of this point.")];

  const scrolled = scrollY;
  for (const each of shownCards) each.close();
  document.querySelector("nav").replaceChildren(...links);
  document.querySelector("form").replaceChildren(...createPointSelectors(point));
  // Warnings about other points must not push the answer out of view.
  const elements = sections.map(sectionElement), leading = elements.splice(0, sections[0].id === "answer" ? 1 : 0);
  document.querySelector("main")
    .replaceChildren(...createStatusNotices(), ...leading, ...createRunNotices(), ...gap, ...elements);
  shownCards = sections.flatMap(section => section.cards);
  for (const each of shownCards) each.show();
  scrollTo(0, scrolled);
}

document.title = `${study.scenario} · mecsim report`;
document.querySelector("header").append(...createHeaderElements());
showPoint(study.points.find(point => point.index === study.answer?.point) ?? study.points[0]);
