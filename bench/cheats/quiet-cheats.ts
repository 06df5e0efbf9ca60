// People's honest play, with simulated cheats and patches applied to it.
import { isCertainlyStale } from '../../spg/anticheat/staleness/stale-signals.js';
import { columnSpecs } from '../../spg/game/columns.js';
import { detection, shareFlagged, type TargetRow } from './target-row.js';
import type { Change, TestPlay } from './test-play.js';

const NEW_CHARACTER = { speed: 1.25, maxShare: 0.02 };
const PATCH_SPEED = 1.1;

/** Honest players who use a character that training never saw, and that is faster than their own. */
async function newCharacterRows(game: string, play: TestPlay): Promise<TargetRow[]> {
  const { manifest, filter } = play.detector;
  const name = filter.format.columns[manifest.twin?.tables.context ?? -1]?.name;
  const column = columnSpecs(play.layout).find((spec) => spec.name === name)?.at;
  if (column === undefined) return [];
  const faster = play.cheat('scale', NEW_CHARACTER.speed);
  const asNewCharacter: Change = (rows, match) => {
    const code = match.categories[column]!.push('a new one') - 1;
    const changed = faster(rows, match);
    return {
      ...changed,
      columns: changed.columns.with(
        column,
        rows.ticks.map(() => code),
      ),
    };
  };
  const players = await play.auditInTurns(asNewCharacter);
  const { share } = shareFlagged(players.filter(({ label }) => label));
  return [
    {
      test: `${game}, honest, as a new ${name} who is ${NEW_CHARACTER.speed} times as fast`,
      players: 'real',
      cheats: 'none',
      ...detection(players, undefined),
      target: `under ${100 * NEW_CHARACTER.maxShare}%`,
      isMet: share < NEW_CHARACTER.maxShare,
    },
  ];
}

async function honestRow(game: string, play: TestPlay): Promise<TargetRow> {
  const { players, stale } = await play.audit();
  const { share, text } = shareFlagged(players);
  const highest = Math.max(...players.map(({ score }) => score));
  return {
    test: `${game}, honest`,
    players: 'real',
    cheats: 'none',
    target: 'none flagged',
    result: `highest score ${highest.toFixed(2)}${stale.length > 0 ? ', model stale' : ''}`,
    honestFlagged: text,
    isMet: share === 0 && stale.length === 0,
  };
}

async function patchRow(game: string, play: TestPlay): Promise<TargetRow> {
  const { players, stale } = await play.audit(play.changed(play.cheat('scale', PATCH_SPEED)));
  const { share, text } = shareFlagged(players);
  return {
    test: `${game}, every player ${PATCH_SPEED} times as fast, as after a patch`,
    players: 'real',
    cheats: 'none',
    target: 'none flagged, model stale',
    result: isCertainlyStale(stale) ? 'model stale' : 'model not stale',
    honestFlagged: text,
    isMet: share === 0 && isCertainlyStale(stale),
  };
}

/** The same change as the patch, in the first match alone. */
async function lobbyRow(game: string, play: TestPlay): Promise<TargetRow> {
  const isInLobby = (player: number): boolean => player < play.matches[0]!.players.length;
  const { players } = await play.audit(play.changed(play.cheat('scale', PATCH_SPEED), isInLobby));
  return {
    test: `${game}, the same in one match alone`,
    players: 'real',
    cheats: 'simulated',
    ...detection(players, 1),
  };
}

export async function quietCheatRows(game: string, play: TestPlay): Promise<TargetRow[]> {
  const cheatRow = async (test: string, cheat: Change, minShare?: number): Promise<TargetRow> => ({
    test: `${game}, ${test}`,
    players: 'real',
    cheats: 'simulated',
    ...detection(await play.auditInTurns(cheat), minShare),
  });
  return [
    await cheatRow('speed 1.05', play.cheat('scale', 1.05), 0.9),
    await cheatRow('heights 1.1', play.cheat('height', 1.1), 0.8),
    ...(await newCharacterRows(game, play)),
    await honestRow(game, play),
    await patchRow(game, play),
    await lobbyRow(game, play),
  ];
}
