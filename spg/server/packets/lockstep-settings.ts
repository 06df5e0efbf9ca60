export type Topology = 'hostless' | 'client-host' | 'server-host' | 'mixed';

/** The settings, apart from the game, that all nodes of a lockstep match agree on before it starts. */
export interface LockstepSettings {
  topology: Topology;
  /** How many players there are. Each peer's id is that of its player. */
  players: number;
  ticks: number;
  /** Logic frames a second. */
  logicRate: number;
  /** How many frames a host waits for an input beyond its usual delay. The display stays behind by as many. */
  bufferFrames: number;
}
