import { createHash } from 'node:crypto';
import { sum } from '../../statistics.js';
import { isActor } from './game/entities.js';
import type { RegionState } from './game/game-region.js';
import { GameWorld } from './game/game-world.js';
import { type GameSummary, haveAllArrived, OwnershipCheck } from './game/ownership-check.js';
import { type RegionRecord, regionRecordsOf } from './region-ownership.js';
import { NOT_HELD } from './server.js';
import type { Report, Traffic } from './wire.generated.js';
import type { ShardedWorld } from './world.js';

/** How the servers' copies of the world compare. */
export interface Comparison {
  /** Whether every server came to rest, with every replica equal to its owner's chunk. */
  isSettled: boolean;
  /** The hash of every chunk as its owner has it. It has no meaning if the run was stopped early. */
  stateHash: string;
  /**
   * The same hash over each server's own copies. All equal `stateHash`, except with `sync=border`, where each
   * server holds only a part of the world.
   */
  serverHashes: string[];
  /**
   * For each server, the hash of the owners' copies of the chunks that it holds. In a settled run it equals
   * `serverHashes`, with every method.
   */
  ownerHashes: string[];
  /** How many replicas the servers hold, and how many of those equal their owner's chunk. */
  replicas: { held: number; equal: number };
  /** The server that owns each region, or -1 for a region that is between two servers. */
  owners: number[];
  /** How many ticks after the last one the copies were found to be equal. */
  settleTicks: number;
}

export interface ShardsSummary extends Comparison, Partial<GameSummary> {
  /** How many ticks were played. */
  ticks: number;
  /** The most ticks that any one server began a tick or more late. */
  lateTicks: number;
  /** How many chunks the world has. */
  chunks: number;
  /** The traffic between servers, counted once at the sender. It includes requests, manifests and repeats. */
  published: Traffic;
  /** The same traffic, counted once for each server that received it. */
  delivered: Traffic;
  /** How many delivered messages the simulated links then lost. */
  dropped: number;
}

/** The scorer's snapshot. The keys are stored, so they must not change. */
export interface ShardScorerState {
  /** Each server's latest report. */
  reports: (Report | undefined)[];
  /** The actors that ever had two owners. */
  duplicated: Set<number>;
  /** The final comparison. Once it is set, the servers are told to end. */
  verdict?: Comparison;
}

const HASH_LENGTH = 16;

/** Compares the servers' copies of the world, from their reports. It takes no part in the replication. */
export class ShardScorer {
  private readonly ownershipCheck: OwnershipCheck | undefined;

  constructor(
    private readonly world: ShardedWorld,
    readonly state: ShardScorerState = {
      reports: world.chunkMap.regions.map(() => undefined),
      duplicated: new Set(),
    },
  ) {
    if (!(world instanceof GameWorld)) return;
    const actors = world.engines.initial.own.filter(isActor).map(({ id }) => id);
    this.ownershipCheck = new OwnershipCheck(actors, state.duplicated);
  }

  get haveAllEnded(): boolean {
    return this.state.reports.every((report) => report?.isOver);
  }

  add(report: Report): void {
    const { reports } = this.state;
    if (report.server >= reports.length) return;
    reports[report.server] = report;
    if (!this.ownershipCheck) return;
    for (const { region, state } of regionRecordsOf(report))
      this.ownershipCheck.add(`${report.server} ${region}`, state as RegionState);
  }

  compare(tick: number): Comparison {
    const { chunkMap, ticks } = this.world;
    const { reports } = this.state;
    const regionRecords = this.regionRecords();
    const owners = chunkMap.regions.map(
      (_, at) => regionRecords.find(({ region }) => region === at)?.server ?? -1,
    );
    const ownerOf = (chunk: number): number => owners[chunkMap.tileOf(chunk).region]!;
    const digestAt = (server: number, chunk: number): number => reports[server]?.digests[chunk] ?? NOT_HELD;
    const ownersDigest = (chunk: number): number => digestAt(ownerOf(chunk), chunk);
    const all = [...chunkMap.chunks.keys()];
    const held = reports.map((_, server) => all.filter((chunk) => digestAt(server, chunk) !== NOT_HELD));
    const equalities = held.flatMap((chunks, server) =>
      chunks
        .filter((chunk) => ownerOf(chunk) !== server)
        .map((chunk) => digestAt(server, chunk) === ownersDigest(chunk)),
    );
    const replicas = { held: equalities.length, equal: equalities.filter(Boolean).length };
    const isAtRest =
      reports.every((report) => report?.isAtRest) &&
      regionRecords.length === owners.length &&
      !owners.includes(-1) &&
      (!this.ownershipCheck || haveAllArrived(this.regionStates()));
    return {
      isSettled: isAtRest && replicas.equal === replicas.held,
      stateHash: this.hash(all, ownersDigest),
      serverHashes: held.map((chunks, server) => this.hash(chunks, (chunk) => digestAt(server, chunk))),
      ownerHashes: held.map((chunks) => this.hash(chunks, ownersDigest)),
      replicas,
      owners,
      settleTicks: Math.max(0, tick - ticks),
    };
  }

  summary(): ShardsSummary {
    const { world, state } = this;
    const counts = state.reports.flatMap((report) => report?.tally ?? []);
    const total = (pick: (tally: Report['tally']) => number): number => sum(counts.map(pick));
    const traffic = (way: 'published' | 'delivered'): Traffic => ({
      messages: total((tally) => tally[way].messages),
      bytes: total((tally) => tally[way].bytes),
    });
    const reached = Math.min(...state.reports.map((report) => report?.tick ?? -1));
    return {
      ticks: Math.min(world.ticks, reached + 1),
      lateTicks: Math.max(0, ...counts.map(({ lateTicks }) => lateTicks)),
      ...(state.verdict ?? this.compare(reached)),
      chunks: world.chunkMap.chunks.length,
      published: traffic('published'),
      delivered: traffic('delivered'),
      dropped: total(({ dropped }) => dropped),
      ...this.ownershipCheck?.summary([...this.regionStates().values()]),
    };
  }

  /** Why the run has failed, if it has. */
  failure(settleSeconds: number): string | undefined {
    const { isSettled, replicas, handovers } = this.summary();
    if (!isSettled) {
      const found = `${replicas.held - replicas.equal} of ${replicas.held} replicas differ from their owners`;
      const cause = replicas.equal < replicas.held ? found : 'a region or a handover is still on its way';
      return `${settleSeconds} s after the last tick, ${cause}. Repair the network, or raise settleSeconds.`;
    }
    if (!handovers || handovers.lost + handovers.duplicated === 0) return undefined;
    return `handovers lost ${handovers.lost} actors, and duplicated ${handovers.duplicated}.`;
  }

  private regionRecords(): (RegionRecord & { server: number })[] {
    return this.state.reports.flatMap((report, server) =>
      report ? regionRecordsOf(report).map((record) => ({ ...record, server })) : [],
    );
  }

  private regionStates(): Map<number, RegionState> {
    return new Map(this.regionRecords().map(({ region, state }) => [region, state as RegionState]));
  }

  private hash(chunks: number[], digestOf: (chunk: number) => number): string {
    const numbers = chunks.flatMap((chunk) => {
      const { x, z } = this.world.chunkMap.chunks[chunk]!;
      return [x, z, digestOf(chunk)];
    });
    return createHash('sha256').update(numbers.join()).digest('hex').slice(0, HASH_LENGTH);
  }
}
