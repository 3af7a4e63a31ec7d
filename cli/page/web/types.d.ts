// What cli/page/page.cpp writes, and the two libraries.
declare const Dygraph: any;
declare const THREE: any;

/** A byte offset into the numbers, how many are stored, and how many they stand for. */
type Stored = [number, number, number];
type Interval = [number, number];

interface Signal {
  name: string;
  description: string;
  unit: string;
  scale: number;
  offset: number;
  prominent: boolean;
}

interface Run {
  label: string;
  parameters: string[];
  times: Stored;
  values: Stored[];
  peaks: Stored[];
}

interface Shape {
  name: string;
  type: string;
  colour: number[];
  opacity: number;
  optional: boolean;
  extra: number;
  track: number;
  pose: number[];
  size: Stored[];
}

interface Scene {
  times: Stored;
  up: number[];
  tracks: Stored[];
  shapes: Shape[];
}

interface Joint {
  name: string;
  kind: string;
  from: number;
  to: number;
  cut: boolean;
}

interface Loop {
  joints: string[];
  kind: string;
  closed_form: boolean;
  steps: string[];
  reason: string;
}

interface Structure {
  flat_equations: number;
  aliases: number;
  states: string[];
  degrees_of_freedom: number;
  mechanism: {bodies: string[], joints: Joint[], notes: string[]};
  loops: Loop[];
}

interface Sorted {
  blocks: {method: string, size: number}[];
  unknowns: string[];
  equations: string[];
  reads: number[][];
}

interface TextTable {
  tab: string;
  title: string;
  rows: string[][];
}

interface Content {
  title: string;
  facts: string[];
  notice: string;
  abscissa: Signal;
  logarithmic: boolean;
  parameters: string[];
  signals: Signal[];
  runs: Run[];
  measured: {over: number, series: {signal: number, x: Stored, y: Stored}[]} | null;
  scene: Scene | null;
  poles: number[][];
  tables: TextTable[];
  structure: Structure;
  sorted: Sorted | null;
}

interface Points {
  x: Float64Array;
  y: Float64Array;
}

interface Line extends Points {
  colour: string;
  style: 'solid' | 'thin' | 'dashed' | 'dots' | 'crosses';
  /** Whether x never falls. */
  sorted: boolean;
}
