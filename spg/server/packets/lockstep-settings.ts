export type Topology = 'hostless' | 'client-host' | 'server-host' | 'mixed';

/** What all nodes of a match agree on before it starts, beside the game. */
export interface LockstepSettings {
  topology: Topology;
  /** A peer has the number of its player. */
  players: number;
  ticks: number;
  /** Logic frames a second. */
  logicRate: number;
  /** How long a host waits for an input beyond its usual delay, and how far a picture stays behind. */
  bufferFrames: number;
}
