// Draws a line of any length in bounded time: of the points that share a few pixels, only the extreme ones.

/** @typedef {(value: number) => number} ToPixel */

/**
 * The indices of the points within the window, with a neighbour on each side.
 * @param {Line} line
 * @param {Interval} window
 */
function visibleRange({x, sorted}, [from, to]) {
  if (!sorted) return [0, x.length];
  let first = locate(x, from).index;
  while (first > 0 && x[first] >= from) --first;
  return [first, Math.min(x.length, locate(x, to).index + 2)];
}

/**
 * The least and the greatest finite value of one coordinate, over the points within the window.
 * @param {Line[]} lines
 * @param {'x' | 'y'} coordinate
 * @param {Interval} window
 * @returns {Interval}
 */
function extent(lines, coordinate, window = [-Infinity, Infinity]) {
  let least = Infinity;
  let greatest = -Infinity;
  for (const line of lines) {
    const values = line[coordinate];
    const [first, end] = visibleRange(line, window);
    for (let i = first; i < end; ++i) {
      if (!Number.isFinite(values[i]) || (!line.sorted && (line.x[i] < window[0] || line.x[i] > window[1]))) continue;
      if (values[i] < least) least = values[i];
      if (values[i] > greatest) greatest = values[i];
    }
  }
  return [least, greatest];
}

/**
 * @param {Line} line
 * @param {Interval} window
 * @param {ToPixel} toX
 */
function pointsToDraw(line, window, toX) {
  const MOST_GROUPS = 10000;
  const {x, y} = line;
  const [first, end] = visibleRange(line, window);
  let groupSize = Infinity;
  if (!line.sorted) {
    const visible = x.reduce((count, value) => count + (value >= window[0] && value <= window[1] ? 1 : 0), 0);
    groupSize = Math.max(1, visible / MOST_GROUPS);
  }
  const indices = [];
  for (let start = first, i = first; start < end; start = i) {
    const column = Math.floor(toX(x[start]));
    let [lowest, highest, left, right] = [start, start, start, start];
    for (; i < end && i - start < groupSize && (!line.sorted || i === start || toX(x[i]) < column + 1); ++i) {
      if (y[i] < y[lowest]) lowest = i;
      if (y[i] > y[highest]) highest = i;
      if (x[i] < x[left]) left = i;
      if (x[i] >= x[right]) right = i;
    }
    if (i === start + 1) indices.push(start);
    else indices.push(...new Set([lowest, highest, left, right].sort((a, b) => a - b)));
  }
  return indices;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Line} line
 * @param {Interval} window
 * @param {ToPixel} toX
 * @param {ToPixel} toY
 */
function drawLine(context, line, window, toX, toY) {
  const indices = pointsToDraw(line, window, toX);
  // A wide stroke that doubles back in every pixel is slow to draw.
  const width = line.style === 'thin' || indices.length > 2500 ? 1 : 1.7;
  Object.assign(context, {strokeStyle: line.colour, fillStyle: line.colour, lineWidth: width, lineJoin: 'bevel'});
  context.setLineDash(line.style === 'dashed' && width > 1 ? [6, 5] : []);
  context.beginPath();
  let joined = false;
  for (const i of indices) {
    const [x, y] = [toX(line.x[i]), toY(line.y[i])];
    if (line.style === 'dots') {
      context.fillRect(x - 1.5, y - 1.5, 3, 3);
    } else if (line.style === 'crosses') {
      for (const rise of [-5, 5]) {
        context.moveTo(x - 5, y - rise);
        context.lineTo(x + 5, y + rise);
      }
    } else if (joined) {
      context.lineTo(x, y);
    } else {
      context.moveTo(x, y);
    }
    joined = Number.isFinite(x + y);
  }
  context.stroke();
}
