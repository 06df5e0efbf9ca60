// Waits until the servers' replicas equal their owners' chunks, then ends the run and sends its summary.
import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { openWorld, type WorldParams } from '../../spg/sync/shards/open-world.js';
import { parameterWarnings } from '../../spg/sync/shards/parameter-warnings.js';
import { ShardScorer, type ShardsSummary } from '../../spg/sync/shards/scorer.js';
import type { Report } from '../../spg/sync/shards/wire.generated.js';
import { tickAt, timeOf } from '../../spg/sync/shards/world.js';

interface Shape {
  inputs: { Report: Report };
  outputs: { End: boolean; Summary: ShardsSummary };
  params: WorldParams & { correction: string; settleSeconds: number };
}

const CHECK_TICKS = 4;

export default defineAim<Shape>(async (aim) => {
  const { params, clock, log } = aim;
  const world = await openWorld(aim, GAMES);
  const isSet = (name: string): boolean => aim.access.open(name) !== undefined;
  const has = {
    changes: isSet('changes'),
    inputs: isSet('inputs'),
    model: isSet('model'),
    map: isSet('map'),
  };
  for (const warning of parameterWarnings({ ...params, has }, world)) log.warn(warning);
  const seconds = Math.round(timeOf(world, world.ticks) / 1000);
  if (has.changes && clock.mode === 'realtime' && seconds > 60)
    log.warn(`the replay takes ${seconds} s in real time. With clock=stepped it goes as fast as it can`);

  let scorer = new ShardScorer(world);
  let hadAllEnded = false;
  aim.on('Report', (report) => scorer.add(report));

  const check = (): void => {
    const { state } = scorer;
    const tick = tickAt(world, clock.nowMs());
    if (!state.verdict) {
      const comparison = scorer.compare(tick);
      const isOverdue = comparison.settleTicks * world.tickMs >= 1000 * params.settleSeconds;
      if (!comparison.isSettled && !isOverdue) return;
      state.verdict = comparison;
    }
    aim.send('End', true);
    // It waits one more check, for the messages that were in flight when the last server ended.
    if (hadAllEnded) aim.finish();
    hadAllEnded = scorer.haveAllEnded;
  };
  // Checks fall between two ticks, when a stepped run has every report of the one and none of the next.
  clock.every(
    Math.max(CHECK_TICKS, world.snapshotTicks) * world.tickMs,
    check,
    timeOf(world, world.ticks + 0.5),
  );

  return {
    // The summary is sent however the run ends, so Ctrl-C gives the counts so far.
    stop() {
      aim.send('Summary', scorer.summary());
      // An error fails the run only here. Anywhere else, it would just restart this AIM.
      const failure = scorer.state.verdict && scorer.failure(params.settleSeconds);
      if (failure) throw new Error(failure);
    },
    ...ownSnapshot(
      'shard scorer 1',
      () => scorer.state,
      (saved) => (scorer = new ShardScorer(world, saved)),
    ),
  };
});
