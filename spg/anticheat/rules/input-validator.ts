import { applyPlaysAs } from '../../game/controllers/plays-as.js';
import { claimSeat, hasOwnSeat, playerOf, type Seats } from '../../game/controllers/seats.js';
import type { ControllerTable } from '../../game/controllers/table.js';
import {
  badValues,
  declaredInputs,
  withoutExcluded,
  withoutOvershoot,
  withoutRows,
} from '../../game/controllers/validate-block.js';
import type { CD, ControllerBlock, Violations } from '../../game/messages/wire.generated.js';
import { ReplayWindow } from './replay-window.js';
import { type InputRule, RULES } from './rules.js';

export interface ValidationResult {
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

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** Hashes one value together with its `slot` in the row, with the mixing steps of MurmurHash3. */
function hashValue(value: number, slot: number): number {
  float[0] = value;
  const mixed = Math.imul(bits[0]! ^ (bits[0]! >>> 16) ^ Math.imul(slot, 0x9e3779b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
}

/** Hashes a row as a sum, which is the same in any order of the inputs, and whether an input at rest is sent or not. */
function hashRow({ ticks, inputs }: ControllerBlock, row: number): number {
  let hash = 0;
  for (const { inputID, values } of inputs) {
    const valuesPerRow = values.length / ticks.length;
    for (let part = 0; part < valuesPerRow; part++) {
      const value = values[row * valuesPerRow + part]!;
      if (Math.fround(value) !== 0) hash = (hash + hashValue(value, 64 * inputID + part + 1)) | 0;
    }
  }
  return hash;
}

/** Applies the gateway's cheat rules. It accepts each row that a real controller could have sent, even beside a bad one. */
export class InputValidator {
  /** The replay windows by player, and then by controller. */
  private readonly windows = new Map<number, Map<number, ReplayWindow>>();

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
    this.windows.delete(player);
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
    const blame = (player: number | undefined, rule: InputRule): void => {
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
    blame: (player: number | undefined, rule: InputRule) => void,
  ): void {
    const { seats, kicked } = this.state;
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
    const invalidRows = badValues(block, declared);
    const refused = new Set<number>();
    // Pads that play as the same controller share a window. Otherwise a player could evade it by naming another pad.
    const playedID = controller!.playsAs ?? block.controllerID;
    const refuse = (row: number, sender: number | undefined, rule: InputRule, reason: string): void => {
      refused.add(row);
      result.reason ??= `player ${block.playerIDs[row]}, tick ${block.ticks[row]}: ${reason}`;
      blame(sender, rule);
    };
    block.playerIDs.forEach((player, row) => {
      const client = block.clientIDs[row]!;
      const tick = block.ticks[row]!;
      const seat = player < this.players ? claimSeat(seats, player, client, serverTick) : 'none';
      if (seat === 'none')
        return refuse(row, playerOf(seats, client), 'impersonation', 'there is no such player');
      if (seat === 'refused')
        return refuse(row, playerOf(seats, client), 'impersonation', `client ${client} does not play them`);
      if (seat === 'taken') this.windows.delete(player);
      if (kicked.has(player)) {
        refused.add(row);
        return;
      }
      if (invalidRows.has(row)) return refuse(row, this.senderOf(block, row), 'value', invalidRows.get(row)!);
      const rule = this.windowOf(player, playedID, serverTick).check(tick, hashRow(block, row), serverTick);
      if (rule) refuse(row, this.senderOf(block, row), rule, RULES[rule] ?? 'it is too old to be of use');
      else if (clamped.has(row)) blame(this.senderOf(block, row), 'rounding');
    });
    result.refusedRows += refused.size;
    const accepted = refused.size === 0 ? block : withoutRows(block, refused);
    const legal = withoutExcluded(accepted, controller!, (row) =>
      blame(this.senderOf(accepted, row), 'combination'),
    );
    result.accepted.blocks.push(applyPlaysAs(legal, this.table));
  }

  /** The player to blame for a row: the sending client's own player if it has one, and otherwise the row's player. */
  private senderOf({ clientIDs, playerIDs }: ControllerBlock, row: number): number {
    return hasOwnSeat(this.state.seats, clientIDs[row]!) ? clientIDs[row]! : playerIDs[row]!;
  }

  /** A client that holds no player yet is blamed as the player of the same id, unless another client holds that one. */
  private seatOfOwnId(client: number): number | undefined {
    return client < this.players && !this.state.seats.has(client) ? client : undefined;
  }

  private windowOf(player: number, controllerID: number, serverTick: number): ReplayWindow {
    if (!this.windows.has(player)) this.windows.set(player, new Map());
    const windows = this.windows.get(player)!;
    if (!windows.has(controllerID)) windows.set(controllerID, new ReplayWindow(serverTick));
    return windows.get(controllerID)!;
  }
}
