export type * from '../protocol.generated.js';
export { PROTOCOL_VERSION } from '../protocol.js';
export { SidecarError } from './connection.js';
export type { StandIn } from './tracked-player.js';
export { SidecarClient, type SidecarOptions } from './sidecar-client.js';
export type { MatchUnseen, MatchVerdict, SidecarMatch } from './sidecar-match.js';
