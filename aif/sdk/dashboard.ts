// For the panels that come with the package.
export type { Instrument, Instruments, Probe } from '../tools/dashboard/instrument.js';
export type { AimView, Bar, Measure, Panel, PanelTable } from '../tools/dashboard/protocol.js';
export type { AimNode, Graph } from '../metadata/graph.js';
