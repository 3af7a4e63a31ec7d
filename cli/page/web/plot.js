// One plot. dygraphs gives the axes, zooming and panning; it sees only a bounding box, because its own series must
// share one rising abscissa, which measurements, families and one signal against another do not.

/**
 * @typedef {object} PlotOptions
 * @property {string} xLabel
 * @property {boolean} [logarithmic]
 * @property {Interval} [xRange]
 * @property {(window: Interval | null) => void} [zoomed]
 * @property {(x: number, y: number) => void} [pointed] in pixels
 */

class Plot {
  /**
   * @param {Line[]} lines
   * @param {PlotOptions} options
   */
  constructor(lines, options) {
    this.lines = lines;
    this.options = options;
    this.axes = box('axes');
    this.overlay = element('canvas');
    this.ink = element('canvas', {className: 'ink'});
    this.node = box('plot', this.axes, this.ink, this.overlay);
    this.frame = 0;
    const [least, greatest] = options.xRange || extent(lines, 'x');
    /** @type {Interval} */
    this.whole = least < greatest ? [least, greatest] : padded([least, greatest]);
    this.window = this.whole;
    /** @type {any} */
    this.graph = null;
    /** @type {() => void} */
    this.drawOverlay = () => {};
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe(this.node);
    this.node.onmousemove = event => {
      const {left, top} = this.node.getBoundingClientRect();
      if (this.graph && options.pointed && !event.buttons) options.pointed(event.clientX - left, event.clientY - top);
    };
    this.node.ondblclick = () => this.zoomedTo(null);
  }

  destroy() {
    this.observer.disconnect();
    cancelAnimationFrame(this.frame);
    if (this.graph) this.graph.destroy();
  }

  fit() {
    const {clientWidth: width, clientHeight: height} = this.node;
    if (width === 0 || height === 0) return;
    if (this.graph) {
      this.graph.resize(width, height);
      return;
    }
    const axis = {gridLineColor: '#e8ebf0', axisLineColor: '#b8c0cc', gridLineWidth: 1};
    const label = (/** @type {number} */ value) => formatNumber(Math.abs(value) < this.noise() ? 0 : value, 10);
    this.graph = new Dygraph(this.axes, [[this.whole[0], 0], [this.whole[1], 1]], {
      width,
      height,
      labels: ['x', 'y'],
      legend: 'never',
      xlabel: ' ',
      xLabelHeight: 14,
      highlightCircleSize: 0,
      dateWindow: this.window,
      valueRange: padded(extent(this.lines, 'y', this.window)),
      axes: {
        x: {
          ...axis,
          logscale: Boolean(this.options.logarithmic),
          pixelsPerLabel: 64,
          axisLabelFormatter: (/** @type {number} */ value) => formatNumber(Number(value.toFixed(14)) || value, 10),
        },
        y: {...axis, pixelsPerLabel: 17, axisLabelWidth: 50, axisLabelFormatter: label},
      },
      plotter: () => {},
      drawCallback: (/** @type {any} */ graph) => this.drawn(graph),
    });
  }

  /** A tick that should be zero is off by rounding. */
  noise() {
    const [low, high] = this.graph ? this.graph.yAxisRange() : [0, 0];
    return 1e-9 * (high - low);
  }

  /** @param {Interval | null} window */
  zoom(window) {
    this.window = window || this.whole;
    const valueRange = padded(extent(this.lines, 'y', this.window));
    if (this.graph) this.graph.updateOptions({dateWindow: this.window, valueRange});
  }

  /** @param {Interval | null} window */
  zoomedTo(window) {
    if (this.options.zoomed) this.options.zoomed(window);
    else this.zoom(window);
  }

  /** @param {any} graph */
  drawn(graph) {
    // dygraphs would read a label as markup.
    for (const node of Array.from(this.axes.getElementsByClassName('dygraph-xlabel'))) {
      node.textContent = this.options.xLabel;
    }
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const [from, to] = graph.xAxisRange();
      if (from !== this.window[0] || to !== this.window[1]) {
        this.zoomedTo([from, to]);
      } else {
        this.paint(this.ink, this.lines);
        this.drawOverlay();
      }
    });
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Line[]} lines
   */
  paint(canvas, lines) {
    const context = freshContext(canvas, this.node.clientWidth, this.node.clientHeight);
    const {area, toX, toY} = this.pixels();
    context.rect(area.x, area.y, area.w + 4, area.h);
    context.clip();
    for (const line of lines) drawLine(context, line, this.window, toX, toY);
    return context;
  }

  pixels() {
    const area = this.graph.getArea();
    const scale = this.options.logarithmic ? Math.log : Number;
    const [left, right] = this.graph.xAxisRange().map((/** @type {number} */ value) => scale(value));
    const [bottom, top] = this.graph.yAxisRange();
    return {
      area,
      toX: (/** @type {number} */ x) => area.x + area.w * (scale(x) - left) / (right - left),
      toY: (/** @type {number} */ y) => area.y + area.h * (top - y) / (top - bottom),
    };
  }

  /**
   * @param {{x: number, y: number, colour: string}[]} marks
   * @param {Line[]} emphasised
   */
  showCursor(marks, emphasised) {
    this.drawOverlay = () => {
      const context = this.paint(this.overlay, emphasised);
      const {area, toX, toY} = this.pixels();
      context.fillStyle = '#8a94a6';
      if (marks.length > 0) context.fillRect(toX(marks[0].x) - 0.5, area.y, 1, area.h);
      for (const {x, y, colour} of marks) {
        context.fillStyle = colour;
        context.beginPath();
        context.arc(toX(x), toY(y), 3.5, 0, 2 * Math.PI);
        context.fill();
      }
    };
    if (this.graph) this.drawOverlay();
  }
}

/**
 * With a margin, and wide enough that rounding does not look like a signal.
 * @param {Interval} interval
 * @returns {Interval}
 */
function padded([least, greatest]) {
  if (least > greatest) return [-1, 1];
  const size = Math.max(Math.abs(least), Math.abs(greatest));
  const margin = greatest - least > 1e-11 * size ? 0.07 * (greatest - least) : 0.1 * size || 1;
  return [least - margin, greatest + margin];
}
