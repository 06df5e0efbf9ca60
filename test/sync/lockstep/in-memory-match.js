// A whole lockstep match in memory, with the same nodes and scorer that the AIMs run. A browser loads this
// file too.
import { GAMES } from '../../../games/index.js';
import { LINK_PRESETS, presetLink } from '../../../netcode/link-model.js';
import { createRandom } from '../../../netcode/random.js';
import { inputSourceOf } from '../../../spg/sync/lockstep/workflow/input-source.js';
import { ALL, LockstepMatch, SERVER } from '../../../spg/sync/lockstep/match.js';
import { progressOf } from '../../../spg/sync/lockstep/workflow/progress.js';
import { LockstepScorer } from '../../../spg/sync/lockstep/workflow/scorer.js';
import { linksTo, SimulatedNode } from '../../../spg/sync/lockstep/workflow/simulated-node.js';

export function matchOf({ game = 'pong', seed = 1, ...given } = {}) {
  const settings = {
    topology: 'client-host',
    players: 4,
    ticks: 1200,
    logicRate: 30,
    bufferFrames: 2,
    ...given,
  };
  const definition = GAMES[game] ?? game;
  return new LockstepMatch(
    definition.layout,
    definition.create({ players: settings.players, seed }),
    settings,
  );
}

export class InMemoryMatch {
  period = 0;
  logs = [];

  /**
   * `optionsOf` adds to a node's options. `intercept` may change a packet in flight, or drop it by returning
   * undefined.
   */
  constructor({ network = 'average', faults = [], optionsOf, intercept, ...settings } = {}) {
    const { seed = 1 } = settings;
    const match = (this.match = matchOf(settings));
    const makeLink = (link, state) =>
      presetLink(LINK_PRESETS[network] ?? network, createRandom(seed, link, state), state);
    const nodeOf = (id) => {
      const read = id === SERVER ? undefined : inputSourceOf(match, id);
      return new SimulatedNode(match, {
        id,
        read,
        faults,
        linkFrom: linksTo(id, makeLink),
        ...optionsOf?.(id),
      });
    };
    this.nodes = new Map(match.nodes.map((id) => [id, nodeOf(id)]));
    this.intercept = intercept ?? ((_from, _to, bytes) => bytes);
    const log = (text) => this.logs.push(text);
    this.scorer = new LockstepScorer(match, { info: log, warn: log });
  }

  get nowMs() {
    return this.period * this.match.frameMs;
  }

  node(id) {
    return this.nodes.get(id).node;
  }

  played(id) {
    return this.node(id).simulation.latest.frames;
  }

  step() {
    for (const [from, simulated] of this.nodes) {
      for (const { to, bytes } of simulated.update(this.period)) {
        for (const [id, other] of this.nodes) {
          const delivered = (to === ALL || to === id) && id !== from && this.intercept(from, id, bytes, this);
          if (delivered) other.deliver(delivered, this.nowMs, 'simulated');
        }
      }
      const progress = this.period % 8 === 0 && progressOf(simulated);
      if (progress) this.scorer.receive(progress, this.nowMs);
    }
    this.period++;
  }

  /** Plays up to this tick of the run's clock, which is how faults count time. */
  playUntil(tick) {
    const { match } = this;
    while ((match.dueFrame(this.nowMs) * match.layout.tickRate) / match.logicRate < tick) this.step();
    return this;
  }

  finish() {
    for (;;) {
      const { isOver, failure } = this.scorer.outcome(this.nowMs);
      if (isOver) return { ...this.scorer.summary(this.nowMs), failure };
      this.step();
    }
  }
}
