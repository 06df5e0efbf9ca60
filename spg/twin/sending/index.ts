// Threshold sending with the twin. It runs in Node.js and in a browser, does no I/O and reads no clock.
export type { SendingTwin } from './predict-paths.js';
export type { PathSettings, SendingOptions, SendingSettings, WindowSettings } from './settings.js';
export { type Reception, TwinReceiver } from './twin-receiver.js';
export { type OfferedRow, type OutgoingPacket, type SenderCallbacks, TwinSender } from './twin-sender.js';
