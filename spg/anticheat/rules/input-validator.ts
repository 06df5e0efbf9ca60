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
  /** Why the first refused row was. A kicked player's rows need no reason. */
  reason: string | undefined;
  /** Each is laid to the sender, and never to the player whom a forged row names. */
  offences: Violations['offences'];
}

/** The books of ticks are not in it. They fill again, and meanwhile err on the player's side. */
export interface ValidatorState {
  seats: Seats;
  kicked: Map<number, true>;
}

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** It is the same whether an input at rest is sent or left out, and in whatever order they come. */
function hashOf({ ticks, inputs }: ControllerBlock, row: number): number {
  let hash = 0;
  for (const { inputID, values } of inputs) {
    const size = values.length / ticks.length;
    for (let each = 0; each < size; each++) {
      float[0] = values[row * size + each]!;
      const mixed = Math.imul(
        bits[0]! ^ (bits[0]! >>> 16) ^ Math.imul(64 * inputID + each + 1, 0x9e3779b1),
        0x85ebca6b,
      );
      if (float[0] !== 0) hash = (hash + Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35)) | 0;
    }
  }
  return hash;
}

/** The gateway's exact rules. It keeps the rows that a real controller could have sent, and one bad row costs no other. */
export class InputValidator {
  /** By player, and then by controller. */
  private readonly books = new Map<number, Map<number, ReplayWindow>>();

  constructor(
    private readonly table: ControllerTable,
    private readonly players: number,
    readonly state: ValidatorState = { seats: new Map(), kicked: new Map() },
  ) {}

  /** All of their input is refused from now on. */
  kick(player: number): void {
    this.state.kicked.set(player, true);
  }

  /** Another client has the player now, and may send other input for the ticks that the last one sent. */
  forget(player: number): void {
    this.books.delete(player);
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
    given: ControllerBlock,
    serverTick: number,
    result: ValidationResult,
    blame: (player: number | undefined, rule: InputRule) => void,
  ): void {
    const { seats, kicked } = this.state;
    const controller = this.table.get(given.controllerID);
    const declared = declaredInputs(given, controller);
    if (typeof declared === 'string') {
      result.refusedRows += given.ticks.length;
      result.reason ??= declared;
      for (const client of given.clientIDs)
        blame(playerOf(seats, client) ?? this.seatOfOwnId(client), 'value');
      return;
    }
    const senderOf = ({ clientIDs, playerIDs }: ControllerBlock, row: number): number =>
      hasOwnSeat(seats, clientIDs[row]!) ? clientIDs[row]! : playerIDs[row]!;
    const rounded = new Set<number>();
    const block = withoutOvershoot(given, declared, (row) => rounded.add(row));
    const faults = badValues(block, declared);
    const refused = new Set<number>();
    // Pads that play as one share a book, or a player could pass its rules by naming another pad.
    const playedID = controller!.playsAs ?? block.controllerID;
    const refuse = (row: number, culprit: number | undefined, rule: InputRule, reason: string): void => {
      refused.add(row);
      result.reason ??= `player ${block.playerIDs[row]}, tick ${block.ticks[row]}: ${reason}`;
      blame(culprit, rule);
    };
    block.playerIDs.forEach((player, row) => {
      const client = block.clientIDs[row]!;
      const tick = block.ticks[row]!;
      const seat = player < this.players ? claimSeat(seats, player, client, serverTick) : 'none';
      if (seat === 'none')
        return refuse(row, playerOf(seats, client), 'impersonation', 'there is no such player');
      if (seat === 'refused')
        return refuse(row, playerOf(seats, client), 'impersonation', `client ${client} does not play them`);
      if (seat === 'taken') this.books.delete(player);
      if (kicked.has(player)) return void refused.add(row);
      if (faults.has(row)) return refuse(row, senderOf(block, row), 'value', faults.get(row)!);
      const rule = this.bookOf(player, playedID, serverTick).enter(tick, hashOf(block, row), serverTick);
      if (rule) refuse(row, senderOf(block, row), rule, RULES[rule] ?? 'it is too old to be of use');
      else if (rounded.has(row)) blame(senderOf(block, row), 'rounding');
    });
    result.refusedRows += refused.size;
    const kept = refused.size === 0 ? block : withoutRows(block, refused);
    const legal = withoutExcluded(kept, controller!, (row) => blame(senderOf(kept, row), 'combination'));
    result.accepted.blocks.push(applyPlaysAs(legal, this.table));
  }

  private seatOfOwnId(client: number): number | undefined {
    return client < this.players && !this.state.seats.has(client) ? client : undefined;
  }

  private bookOf(player: number, controllerID: number, serverTick: number): ReplayWindow {
    const known = this.books.get(player)?.get(controllerID);
    if (known) return known;
    const books = this.books.get(player) ?? new Map<number, ReplayWindow>();
    this.books.set(player, books.set(controllerID, new ReplayWindow(serverTick)));
    return books.get(controllerID)!;
  }
}
