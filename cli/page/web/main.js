// The header and the tabs. A tab is built when it is first shown.

/** @param {Content} content */
function structureTab({structure, sorted}) {
  const cards = box('cards');
  if (structure.mechanism.joints.length > 0) cards.append(mechanismCard(structure));
  if (!sorted) cards.append(card('The equations are too many to show; assur compile --emit sorted prints them'));
  else if (sorted.equations.length > 0) cards.append(incidenceCard(sorted));
  cards.append(tableCard({tab: '', title: '', rows: [['States'], ...structure.states.map(state => [state])]}));
  return cards;
}

/** @param {Results} results */
function tabsOf(results) {
  const {content} = results;
  /** @type {Map<string, () => HTMLElement>} */
  const tabs = new Map();
  const hasCurves = content.runs.some(run => run.times[2] > 0) && (content.signals.length > 0 || content.scene);
  if (hasCurves) tabs.set(content.logarithmic ? 'Bode' : 'Results', () => explorer(results));
  for (const {tab} of content.tables.filter(table => table.tab)) {
    tabs.set(tab, () => box('cards', ...(tab === 'Modes' && content.poles.length > 0 ? [poleCard(content.poles)] : []),
        ...content.tables.filter(table => table.tab === tab).map(tableCard)));
  }
  return tabs.set('Structure', () => structureTab(content));
}

function main() {
  const results = new Results();
  const {title, facts, notice} = results.content;
  document.title = `${title} – Assur`;
  const nav = element('nav');
  document.body.append(element('header', {}, element('h1', {}, title), span('facts', facts.join('  ·  ')), nav));
  if (notice) document.body.append(box('notice', notice));

  const tabs = [...tabsOf(results)].map(([name, build]) => {
    const tab = {node: box('tab'), button: element('button', {}, name)};
    tab.button.onclick = () => {
      for (const other of tabs) {
        other.node.hidden = other !== tab;
        other.button.setAttribute('aria-selected', String(other === tab));
      }
      if (!tab.node.firstChild) tab.node.append(build());
    };
    nav.append(tab.button);
    document.body.append(tab.node);
    return tab;
  });
  tabs[0].button.click();
}

main();
