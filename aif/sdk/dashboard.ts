// What the package's own dashboard panels need from the runtime. It is not a public entry point.
export type { Instrument, Instruments, Probe } from '../tools/dashboard/instrument.js';
export type { AimView, Bar, Measure, Panel, PanelTable, Statement } from '../tools/dashboard/protocol.js';
export type { AimNode, Graph } from '../metadata/graph.js';
