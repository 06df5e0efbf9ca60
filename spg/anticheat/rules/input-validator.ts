import { applyPlaysAs } from '../../game/controllers/plays-as.js';
import { claimSeat, hasOwnSeat, playerOf, type Seats } from '../../game/controllers/seats.js';
import type { ControllerTable } from '../../game/controllers/table.js';
import {
  badValues,
  declaredInputs,
  withoutExcluded,
  withoutOvershoot,
  withRows,
} from '../../game/controllers/validate-block.js';
import { Origin } from '../../game/messages/frame.js';
import type { CD, ControllerBlock, Frame, Violations } from '../../game/messages/wire.generated.js';
import { MAX_AHEAD_TICKS, ReplayWindows } from './replay-windows.js';
import { RowHasher } from './row-hasher.js';
import { type InputRule, RULES } from './rules.js';

export interface ValidationResult {
  /** The rows that break no rule, without those that an earlier result has held. */
  accepted: CD;
  refusedRows: number;
  /** Why the first refused row was refused. A kicked player's rows get no reason. */
  reason: string | undefined;
  /** Each violation counts against the sender, and never against the player whom a forged row names. */
  offences: Violations['offences'];
}

/** What a snapshot stores. The replay windows are left out: they fill again, and until then err in the player's favour. */
export interface ValidatorState {
  seats: Seats;
  kicked: Map<number, true>;
}

type Blame = (player: number | undefined, rule: InputRule) => void;

/** A well-formed block whose values have been checked. */
interface CheckedBlock {
  block: ControllerBlock;
  /** The rows in which a value was only just out of range. */
  clamped: Set<number>;
  /** For each row that has an illegal value, a description of it. */
  invalidRows: Map<number, string>;
  windows: ReplayWindows;
}

/** Whether a client may send input for a player, or else why not. */
type Admission = 'admitted' | 'kicked' | 'noPlayer' | 'otherClient';

function describeRefusal(admission: 'noPlayer' | 'otherClient', client: number): string {
  return admission === 'noPlayer' ? 'there is no such player' : `client ${client} does not play them`;
}

/**
 * Applies the gateway's cheat rules. It accepts each row that a real controller could have sent, even beside a bad
 * one. The rules see every copy of an input, but only the first is passed on.
 */
export class InputValidator {
  /** The replay windows by controller. */
  private readonly windows = new Map<number, ReplayWindows>();
  private readonly hasher = new RowHasher();
  /** Repeats of the ticks up to this one are passed on too. */
  private lastUnfilteredTick = -1;

  constructor(
    private readonly table: ControllerTable,
    private readonly players: number,
    readonly state: ValidatorState = { seats: new Map(), kicked: new Map() },
  ) {}

  /** Refuses all of the player's further input. */
  kick(player: number): void {
    this.state.kicked.set(player, true);
  }

  /** Call this when another client takes the player over, since it may send other input for ticks that were sent already. */
  forget(player: number): void {
    for (const windows of this.windows.values()) windows.forget(player);
  }

  /** Call this if the next result may be lost. Every copy is then passed on, of all the ticks that it could hold. */
  passRepeatsInReach(serverTick: number): void {
    this.lastUnfilteredTick = serverTick + MAX_AHEAD_TICKS;
  }

  /** A GSE that was swapped in without a snapshot has no input for anybody. Later copies then make up for that. */
  notePublished({ tick, inputs: { ids, origins } }: Frame): void {
    for (let row = 0; row < ids.length; row++) {
      if (origins[row] !== Origin.neutral) continue;
      for (const windows of this.windows.values()) windows.noteMissing(ids[row]!, tick);
    }
  }

  /** `serverTick` is the tick whose input is due now. */
  check({ blocks }: CD, serverTick: number): ValidationResult {
    const result: ValidationResult = {
      accepted: { blocks: [] },
      refusedRows: 0,
      reason: undefined,
      offences: [],
    };
    const offences = new Map<string, Violations['offences'][number]>();
    const blame: Blame = (player, rule) => {
      if (player === undefined || this.state.kicked.has(player)) return;
      const key = `${player} ${rule}`;
      if (!offences.has(key)) offences.set(key, { player, rule, rows: 0 });
      offences.get(key)!.rows++;
    };
    for (const block of blocks) this.checkBlock(block, serverTick, result, blame);
    return { ...result, offences: [...offences.values()] };
  }

  private checkBlock(
    received: ControllerBlock,
    serverTick: number,
    result: ValidationResult,
    blame: Blame,
  ): void {
    const { seats } = this.state;
    const controller = this.table.get(received.controllerID);
    const declared = declaredInputs(received, controller);
    // Text is the reason why the whole block is invalid, as when its controller is unknown.
    if (typeof declared === 'string') {
      result.refusedRows += received.ticks.length;
      result.reason ??= declared;
      for (const client of received.clientIDs)
        blame(playerOf(seats, client) ?? this.seatOfOwnId(client), 'value');
      return;
    }
    const clamped = new Set<number>();
    const block = withoutOvershoot(received, declared, (row) => clamped.add(row));
    // Pads that play as the same controller share a window. Otherwise a player could evade it by naming another pad.
    const windows = this.windowsOf(controller!.playsAs ?? block.controllerID);
    const checked = { block, clamped, invalidRows: badValues(block, declared), windows };
    const { forwarded, refused } = this.checkRows(checked, serverTick, result, blame);
    result.refusedRows += refused.size;
    const legal = withoutExcluded(block, controller!, (row) => {
      if (!refused.has(row)) blame(this.senderOf(block, row), 'combination');
    });
    result.accepted.blocks.push(applyPlaysAs(withRows(legal, forwarded), this.table));
  }

  /** A row that is neither forwarded nor refused is a legal repeat. */
  private checkRows(
    { block, clamped, invalidRows, windows }: CheckedBlock,
    serverTick: number,
    result: ValidationResult,
    blame: Blame,
  ): { forwarded: number[]; refused: Set<number> } {
    const { seats } = this.state;
    const hashes = this.hasher.hash(block);
    const forwarded: number[] = [];
    const refused = new Set<number>();
    const refuse = (row: number, sender: number | undefined, rule: InputRule, reason: string): void => {
      refused.add(row);
      result.reason ??= `player ${block.playerIDs[row]}, tick ${block.ticks[row]}: ${reason}`;
      blame(sender, rule);
    };
    const { playerIDs, clientIDs, ticks } = block;
    let admission: Admission = 'admitted';
    for (let row = 0; row < ticks.length; row++) {
      const player = playerIDs[row]!;
      const client = clientIDs[row]!;
      // The rows of one packet lie together, and share one decision.
      if (row === 0 || player !== playerIDs[row - 1] || client !== clientIDs[row - 1])
        admission = this.admit(player, client, serverTick);
      if (admission === 'kicked') refused.add(row);
      else if (admission !== 'admitted')
        refuse(row, playerOf(seats, client), 'impersonation', describeRefusal(admission, client));
      else if (invalidRows.size > 0 && invalidRows.has(row))
        refuse(row, this.senderOf(block, row), 'value', invalidRows.get(row)!);
      else {
        const outcome = windows.check(player, ticks[row]!, hashes[row]!, serverTick);
        if (outcome !== 'needed' && outcome !== 'redundant') {
          refuse(row, this.senderOf(block, row), outcome, RULES[outcome] ?? 'it is too old to be of use');
          continue;
        }
        if (outcome === 'needed' || ticks[row]! <= this.lastUnfilteredTick) forwarded.push(row);
        if (clamped.size > 0 && clamped.has(row)) blame(this.senderOf(block, row), 'rounding');
      }
    }
    return { forwarded, refused };
  }

  private admit(player: number, client: number, serverTick: number): Admission {
    const { seats, kicked } = this.state;
    if (player >= this.players) return 'noPlayer';
    const seat = claimSeat(seats, player, client, serverTick);
    if (seat === 'refused') return 'otherClient';
    if (seat === 'taken') this.forget(player);
    return kicked.has(player) ? 'kicked' : 'admitted';
  }

  /** The player to blame for a row: the sending client's own player if it has one, and otherwise the row's player. */
  private senderOf({ clientIDs, playerIDs }: ControllerBlock, row: number): number {
    return hasOwnSeat(this.state.seats, clientIDs[row]!) ? clientIDs[row]! : playerIDs[row]!;
  }

  /** A client that holds no player yet is blamed as the player of the same id, unless another client holds that one. */
  private seatOfOwnId(client: number): number | undefined {
    return client < this.players && !this.state.seats.has(client) ? client : undefined;
  }

  private windowsOf(controllerID: number): ReplayWindows {
    if (!this.windows.has(controllerID)) this.windows.set(controllerID, new ReplayWindows(this.players));
    return this.windows.get(controllerID)!;
  }
}
