// The eigenvalues in the complex plane.

/** @param {number[][]} poles */
function poleCard(poles) {
  const x = Float64Array.from(poles, pole => pole[0]);
  const y = Float64Array.from(poles, pole => pole[1]);
  const reach = Math.max(...x.map(Math.abs), ...y.map(Math.abs)) || 1;
  const height = Math.max(...y) || reach;
  const margin = Math.max(...x.map(Math.abs)) * 0.1 || reach;
  /** @type {Line[]} */
  const lines = [
    {x: Float64Array.of(0, 0), y: Float64Array.of(-height, height), colour: '#8a94a6', style: 'thin', sorted: false},
    {x, y, colour: PALETTE[0], style: 'crosses', sorted: false},
  ];
  const plot = new Plot(lines, {
    xLabel: 'real part [1/s], with the imaginary part upward',
    xRange: [Math.min(0, ...x) - margin, Math.max(0, ...x) + margin],
  });
  return card('Poles', box('poles', plot.node));
}
