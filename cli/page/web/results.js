// The numbers in the page, as curves in their display units.

/** The index that stands for the time, or the frequency, in place of a signal. */
const TIME = -1;

class Results {
  constructor() {
    const textOf = (/** @type {string} */ id) => String(/** @type {Node} */ (document.getElementById(id)).textContent);
    /** @type {Content} */
    this.content = JSON.parse(textOf('content'));
    const letters = atob(textOf('numbers'));
    this.bytes = new Uint8Array(letters.length);
    for (let i = 0; i < letters.length; ++i) this.bytes[i] = letters.charCodeAt(i);
    /** @type {Map<string, Points>} */
    this.curves = new Map();
  }

  /** @param {Stored} stored */
  doubles([offset, stored, count]) {
    const numbers = new Float64Array(this.bytes.buffer, offset, stored);
    return stored === count ? numbers : new Float64Array(count).fill(numbers[0]);
  }

  /** @param {Stored} stored */
  floats([offset, count]) {
    return new Float32Array(this.bytes.buffer, offset, count);
  }

  /** @param {number} index */
  signal(index) {
    return index === TIME ? this.content.abscissa : this.content.signals[index];
  }

  /**
   * @param {Float64Array} values
   * @param {number} signal
   */
  displayed(values, signal) {
    const {scale, offset} = this.signal(signal);
    return scale === 1 && offset === 0 ? values : values.map(value => scale * value + offset);
  }

  /**
   * Only a curve over time has the peaks of dropped rows, since no other signal was kept at their instants.
   * @param {number} run
   * @param {number} signal
   * @param {number} over
   */
  curve(run, signal, over) {
    const key = `${run} ${signal} ${over}`;
    let points = this.curves.get(key);
    if (!points) {
      const {times, values, peaks} = this.content.runs[run];
      points = {x: this.doubles(over === TIME ? times : values[over]), y: this.doubles(values[signal])};
      if (over === TIME && peaks.length > 0) points = withPeaks(points, this.doubles(peaks[signal]));
      points = {x: this.displayed(points.x, over), y: this.displayed(points.y, signal)};
      this.curves.set(key, points);
    }
    return points;
  }

  /**
   * @param {number} run
   * @param {number} signal
   * @param {number} time
   */
  valueAt(run, signal, time) {
    if (signal === TIME) return time;
    const {x, y} = this.curve(run, signal, TIME);
    if (!(time <= x[x.length - 1])) return NaN;
    const {index, share} = locate(x, time);
    return share === 0 ? y[index] : y[index] + share * (y[index + 1] - y[index]);
  }
}

/**
 * @param {Points} rows
 * @param {Float64Array} peaks four numbers for each row
 */
function withPeaks(rows, peaks) {
  const x = new Float64Array(3 * rows.x.length);
  const y = new Float64Array(x.length);
  for (let i = 0; i < rows.x.length; ++i) {
    const earlier = 4 * i + (peaks[4 * i] <= peaks[4 * i + 2] ? 0 : 2);
    const later = 8 * i + 2 - earlier;
    x.set([rows.x[i], peaks[earlier], peaks[later]], 3 * i);
    y.set([rows.y[i], peaks[earlier + 1], peaks[later + 1]], 3 * i);
  }
  return {x, y};
}

/**
 * The last of the sorted numbers that is not above `value`, or the first, and the share of the way to the next.
 * @param {Float64Array} sorted
 * @param {number} value
 */
function locate(sorted, value) {
  let index = 0;
  for (let end = sorted.length; end - index > 1;) {
    const middle = (index + end) >> 1;
    if (sorted[middle] <= value) index = middle;
    else end = middle;
  }
  const inside = index + 1 < sorted.length && value > sorted[index];
  return {index, share: inside ? (value - sorted[index]) / (sorted[index + 1] - sorted[index]) : 0};
}
