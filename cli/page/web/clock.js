// The cursor that the plots and the animation share, and the controls that move it.

class Clock {
  /**
   * @param {Interval} range
   * @param {Signal} abscissa
   */
  constructor(range, abscissa) {
    this.range = range;
    this.time = range[0];
    this.playing = false;
    this.frame = 0;
    /** @type {(() => void)[]} */
    this.listeners = [];

    // Real time if that can be watched, and otherwise about ten seconds for the run.
    const length = range[1] - range[0] || 1;
    const decade = 10 ** Math.floor(Math.log10(length / 10));
    const speeds = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100].map(factor => Number((factor * decade).toPrecision(1)));
    this.speed = length >= 2 && length <= 30 ? 1 : speeds.filter(speed => speed <= length / 9.99).pop() || 1;
    const speedChoice = choice(speeds.map(speed => `${formatNumber(speed)}×`), speeds.indexOf(this.speed), index => {
      this.speed = speeds[index];
    });
    speedChoice.title = 'Speed';
    this.button = element('button', {id: 'play', onclick: () => this.play(!this.playing)}, 'Play');
    const slider = element('input', {id: 'scrub', type: 'range', min: '0', max: '1', step: 'any', title: 'Time'});
    slider.oninput = () => this.set(range[0] + slider.valueAsNumber * length);
    const reading = element('output', {id: 'cursor'});
    this.listeners.push(() => {
      slider.valueAsNumber = (this.time - range[0]) / length;
      reading.textContent = `${abscissa.name} ${formatNumber(this.time)} ${abscissa.unit}`;
    });
    this.note = span('', '');
    const controls = abscissa.unit === 's' ? [this.button, speedChoice, slider] : [];
    this.node = box('transport', ...controls, this.note, reading);
  }

  /** @param {number} time */
  set(time) {
    this.time = Math.min(Math.max(time, this.range[0]), this.range[1]);
    for (const listener of this.listeners) listener();
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing;
    this.button.textContent = playing ? 'Pause' : 'Play';
    cancelAnimationFrame(this.frame);
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      this.set(this.time >= this.range[1] ? this.range[0] : this.time + this.speed * (now - before) / 1000);
      before = now;
      this.frame = requestAnimationFrame(advance);
    };
    if (playing) this.frame = requestAnimationFrame(advance);
  }
}
