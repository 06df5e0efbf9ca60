// For the panels that come with the package.
export type { Instrument, Instruments, Probe } from '../dashboard/instrument.js';
export type { AimView, Bar, Measure, Panel, Table } from '../dashboard/protocol.js';
export type { AimNode, Graph } from '../metadata/graph.js';
