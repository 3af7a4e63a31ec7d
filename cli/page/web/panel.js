// A plot of some signals over all runs, with a legend that reads them at the cursor.

const PALETTE = ['#2f6fd0', '#e8862e', '#2a9d8f', '#d64541', '#8760c4', '#6a9a2f', '#cc5e8c', '#5b6675'];
const INK = '#1d2430';

/**
 * What all panels share.
 * @typedef {object} View
 * @property {Results} results
 * @property {Clock} clock
 * @property {number} over
 * @property {string[] | null} familyColours one for each run of a sweep
 * @property {number} run the one of a sweep that the legends read
 * @property {(window: Interval | null) => void} zoom
 */

/** @param {Signal} signal */
const withUnit = ({name, unit}) => unit ? `${name} [${unit}]` : name;

class Panel {
  /**
   * @param {View} view
   * @param {number[]} signals
   */
  constructor(view, signals) {
    const {results, over, familyColours} = view;
    const {runs, measured, logarithmic} = results.content;
    this.view = view;
    /** @type {(Line & {run: number, signal: number})[]} */
    this.lines = [];
    /** @type {{signal: number, run: number, colour: string, value: HTMLElement}[]} */
    this.readings = [];
    /** @type {Line[]} */
    const measurements = [];
    const legend = box('legend');
    for (const signal of signals) {
      runs.forEach(({label}, run) => {
        const colour = familyColours ? familyColours[run] : PALETTE[this.lines.length % PALETTE.length];
        const style = familyColours ? 'thin' : run > 0 ? 'dashed' : 'solid';
        this.lines.push({...results.curve(run, signal, over), colour, style, sorted: over === TIME, run, signal});
        if (familyColours && run > 0) return;
        const value = span('value', '');
        const name = span('name', results.signal(signal).name + (label ? ` (${label})` : ''));
        legend.append(element('span', {}, ...(familyColours ? [] : [swatch(colour)]), name, value));
        this.readings.push({signal, run, colour: familyColours ? INK : colour, value});
      });
      const series = measured && measured.over === over && measured.series.find(each => each.signal === signal);
      if (!series) continue;
      const x = results.displayed(results.doubles(series.x), over);
      const y = results.displayed(results.doubles(series.y), signal);
      measurements.push({x, y, colour: INK, style: 'dots', sorted: x.every((at, i) => i === 0 || at >= x[i - 1])});
    }
    if (measurements.length > 0) legend.append(span('muted', '▪ measured'));
    const about = signals.length === 1 ? results.signal(signals[0]).description : '';
    legend.append(Object.assign(span('about muted', about), {title: about}));

    this.plot = new Plot([...measurements, ...this.lines], {
      xLabel: withUnit(results.signal(over)),
      logarithmic: logarithmic && over === TIME,
      xRange: over === TIME ? view.clock.range : undefined,
      zoomed: view.zoom,
      pointed: (x, y) => this.point(x, y),
    });
    this.node = box('card panel', legend, this.plot.node);
  }

  /**
   * Moves the cursor to the mouse, and picks the nearest run of a sweep.
   * @param {number} x
   * @param {number} y
   */
  point(x, y) {
    const {view} = this;
    if (view.clock.playing) return;
    const {toX, toY} = this.plot.pixels();
    let nearest = {distance: Infinity, run: view.run, time: view.clock.time};
    /** @type {(run: number, time: number, atX: number, atY: number) => void} */
    const consider = (run, time, atX, atY) => {
      const distance = (toX(atX) - x) ** 2 + (toY(atY) - y) ** 2;
      if (distance < nearest.distance) nearest = {distance, run, time};
    };
    if (view.over === TIME) nearest.time = this.plot.graph.toDataXCoord(x);
    for (const line of this.lines) {
      if (view.over === TIME) {
        consider(line.run, nearest.time, nearest.time, view.results.valueAt(line.run, line.signal, nearest.time));
      } else {
        const times = view.results.doubles(view.results.content.runs[line.run].times);
        times.forEach((time, i) => consider(line.run, time, line.x[i], line.y[i]));
      }
    }
    view.run = nearest.run;
    view.clock.set(nearest.time);
  }

  update() {
    const {results, clock, over, familyColours} = this.view;
    const marks = this.readings.map(({signal, run: own, colour, value}) => {
      const run = familyColours ? this.view.run : own;
      const y = results.valueAt(run, signal, clock.time);
      value.textContent = `${formatNumber(y)} ${results.signal(signal).unit}`;
      return {x: results.valueAt(run, over, clock.time), y, colour};
    });
    const chosen = familyColours ? this.lines.filter(line => line.run === this.view.run) : [];
    this.plot.showCursor(marks, chosen.map(line => ({...line, colour: INK, style: 'solid'})));
  }
}
