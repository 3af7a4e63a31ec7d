// The tab of results: the tree of variables, the plots, the animation and the cursor.

/** @param {Results} results */
function explorer(results) {
  const {content} = results;
  const clock = new Clock(timeRange(results), content.abscissa);
  const plots = box('plots');
  let groups = firstGroups(results);
  /** @type {Panel[]} */
  let panels = [];
  /** @type {Interval | null} */
  let zoomed = null;
  /** @type {View} */
  const view = {
    results,
    clock,
    over: firstAbscissa(results, groups),
    familyColours: content.parameters.length > 0 ? familyColours(content.runs, 0) : null,
    run: 0,
    zoom: window => {
      zoomed = window;
      for (const panel of panels) panel.plot.zoom(window);
    },
  };
  groups = groups.filter(group => group[0] !== view.over).slice(0, content.scene ? 4 : 6);

  const rebuild = () => {
    for (const panel of panels) panel.plot.destroy();
    panels = groups.map(signals => new Panel(view, signals));
    plots.replaceChildren(...panels.map(panel => panel.node));
    plots.style.setProperty('--columns', !content.scene && panels.length > 3 ? '2' : '1');
    view.zoom(zoomed);
    clock.set(clock.time);
  };
  const isPlotted = (/** @type {number} */ signal) => groups.some(group => group.includes(signal));
  const tree = new VariableTree(content.signals, isPlotted, (signal, overlay) => {
    if (isPlotted(signal)) {
      groups = groups.map(group => group.filter(other => other !== signal)).filter(group => group.length > 0);
    } else if (overlay && groups.length > 0) {
      groups[0].push(signal);
    } else {
      groups.unshift([signal]);
    }
    rebuild();
  });
  const against = choice([content.abscissa, ...content.signals].map(signal => signal.name), view.over + 1, index => {
    view.over = index - 1;
    zoomed = null;
    rebuild();
  });
  against.id = 'against';
  const side = element('aside', {}, element('label', {}, 'Against', against));
  if (view.familyColours) {
    side.append(element('label', {}, 'Colour by', choice(content.parameters, 0, index => {
      view.familyColours = familyColours(content.runs, index);
      rebuild();
    })));
    clock.listeners.push(() => {
      const values = content.runs[view.run].parameters;
      clock.note.textContent = content.parameters.map((name, i) => `${name} = ${values[i]}`).join(', ');
    });
  }
  const hint = 'Shift-click adds to the first plot. Drag to zoom, shift-drag to pan, double-click to reset.';
  side.append(tree.search, tree.node, box('hint', hint));

  clock.listeners.push(() => panels.forEach(panel => panel.update()));
  const tables = content.tables.filter(table => !table.tab).map(tableCard);
  const views = box('views', ...tables, ...(content.scene ? [animation(results, content.scene, clock)] : []), plots);
  rebuild();
  return box('explorer', side, box('stage', views, clock.node));
}

/**
 * @param {Results} results
 * @returns {Interval}
 */
function timeRange(results) {
  const times = results.content.runs.map(run => results.doubles(run.times)).filter(each => each.length > 0);
  return [Math.min(...times.map(each => each[0])), Math.max(...times.map(each => each[each.length - 1]))];
}

/**
 * What is plotted at first: the measured signals, or else the prominent ones. An array's elements share a plot, and so
 * do the gains and the phases.
 * @param {Results} results
 */
function firstGroups({content}) {
  if (content.measured) return content.measured.series.map(series => [series.signal]);
  const anyProminent = content.signals.some(signal => signal.prominent);
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  content.signals.forEach(({name, unit, prominent}, index) => {
    if (anyProminent && !prominent) return;
    const key = content.logarithmic ? unit : content.runs.length > 1 ? name : name.replace(/\[[^[]*\]$/, '');
    groups.set(key, [...(groups.get(key) || []), index].slice(0, PALETTE.length));
  });
  return [...groups.values()];
}

/**
 * A rig's first output is often a ramp that it drives, and the rest are meant to be read against that.
 * @param {Results} results
 * @param {number[][]} groups
 */
function firstAbscissa(results, groups) {
  const {measured, runs} = results.content;
  if (measured) return measured.over;
  if (groups.length < 2 || groups[0].length > 1 || !results.signal(groups[0][0]).prominent) return TIME;
  const {x, y} = results.curve(runs.length - 1, groups[0][0], TIME);
  const rise = y[y.length - 1] - y[0];
  const slope = rise / (x[x.length - 1] - x[0]);
  const isRamp = y.length > 2 && y.every((value, i) => Math.abs(value - y[0] - slope * (x[i] - x[0])) < 1e-9 * rise);
  return isRamp ? groups[0][0] : TIME;
}

/**
 * From blue at a parameter's least value to orange at its greatest.
 * @param {Run[]} runs
 * @param {number} parameter
 */
function familyColours(runs, parameter) {
  const values = [...new Set(runs.map(run => run.parameters[parameter]))].sort((a, b) => Number(a) - Number(b) || 0);
  return runs.map(run => {
    const share = values.indexOf(run.parameters[parameter]) / Math.max(1, values.length - 1);
    return `hsl(${225 - 200 * share}, 68%, ${50 - 8 * Math.sin(Math.PI * share)}%)`;
  });
}
