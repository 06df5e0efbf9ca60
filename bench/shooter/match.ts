// One match of the shooter, with everyone against everyone or with two teams.
import { createRandom, type Random } from '../../netcode/random.js';
import { clamp } from '../../spg/game/layout.js';
import { Aimbot, type AimbotOptions } from './aimbot.js';
import { uniform } from './distributions.js';
import { skillAt } from './hand.js';
import { type Action, Person, type Surroundings } from './person.js';
import { type Angles, Arena, type Body, type Controls, FULL_HEALTH, pointsAt, type Vector } from './world.js';

export interface ShooterCheat {
  label: string;
  aimbot?: AimbotOptions;
  takesNoDamage?: boolean;
  /** A share of the usual gravity. */
  gravity?: number;
}

export interface MatchOptions {
  seed: number;
  tickRate: number;
  hasTeams: boolean;
  /** The range from which each player's skill is drawn, where 0 is a beginner and 1 a professional. */
  skill: [low: number, high: number];
  /** An entry for each player, which is undefined if they are honest. */
  cheats: (ShooterCheat | undefined)[];
}

/** One player after a tick. */
export interface PlayerState extends Controls {
  position: Vector;
  view: Angles;
  health: number;
}

interface Player {
  body: Body;
  person: Person;
  team: number;
  cheat: ShooterCheat | undefined;
  aimbot: Aimbot | undefined;
  /** The part of the view that a silent aimbot added in the last tick. */
  silentTurn: Angles;
  reloadedAtSeconds: number;
  respawnsAtSeconds: number;
}

const SHOT_SECONDS = 0.12;
const DAMAGE = { low: 8, high: 18 };
const RESPAWN_SECONDS = 2;
const MAX_PITCH = 89;
const NO_ACTION: Action = {
  forward: 0,
  strafe: 0,
  jump: false,
  fire: false,
  turn: [0, 0],
  isFighting: false,
};

function turnView(body: Body, [yaw, pitch]: Angles, sign = 1): void {
  body.view = [body.view[0] + sign * yaw, clamp(body.view[1] + sign * pitch, -MAX_PITCH, MAX_PITCH)];
}

export class ShooterMatch {
  private readonly random: Random;
  private readonly arena: Arena;
  private readonly players: Player[];
  private readonly tickSeconds: number;
  private nowSeconds = 0;

  constructor({ seed, tickRate, hasTeams, skill, cheats }: MatchOptions) {
    this.random = createRandom(seed);
    this.arena = new Arena(cheats.length, this.random);
    this.tickSeconds = 1 / tickRate;
    this.players = cheats.map((cheat, at) => {
      const random = createRandom(seed, at + 1);
      const fresh = this.freshBody();
      const body = { ...fresh, path: [[...fresh.position] as Vector] };
      return {
        body,
        person: new Person(body, skillAt(uniform(random, ...skill), random), random),
        team: hasTeams ? at % 2 : at,
        cheat,
        aimbot: cheat?.aimbot && new Aimbot(cheat.aimbot, random),
        silentTurn: [0, 0],
        reloadedAtSeconds: 0,
        respawnsAtSeconds: 0,
      };
    });
  }

  /** Everyone moves before anyone aims or shoots, so that the order of the players favours nobody. */
  step(): PlayerState[] {
    const { players } = this;
    this.nowSeconds += this.tickSeconds;
    const actions = players.map((player) => this.decide(player));
    players.forEach((player, at) => this.move(player, actions[at]!));
    players.forEach((player, at) => this.runAimbot(player, actions[at]!));
    players.forEach((player, at) => actions[at]!.fire && this.shoot(player));
    return players.map(({ body: { path, view, health } }, at) => {
      const { forward, strafe, jump, fire } = actions[at]!;
      return { forward, strafe, jump, fire, position: path.at(-1)!, view, health };
    });
  }

  private freshBody(): Omit<Body, 'path'> {
    const position = this.arena.randomPlace();
    return { position, velocity: [0, 0, 0], view: [360 * this.random(), 0], health: FULL_HEALTH };
  }

  private enemiesOf({ team }: Player): Player[] {
    return this.players.filter((other) => other.team !== team && other.body.health > 0);
  }

  private surroundingsOf(player: Player): Surroundings {
    const { arena, tickSeconds, nowSeconds } = this;
    return { arena, tickSeconds, nowSeconds, enemies: this.enemiesOf(player).map(({ body }) => body) };
  }

  private decide(player: Player): Action {
    turnView(player.body, player.silentTurn, -1);
    player.silentTurn = [0, 0];
    return player.body.health > 0 ? player.person.act(this.surroundingsOf(player)) : NO_ACTION;
  }

  private move({ body, cheat, respawnsAtSeconds }: Player, action: Action): void {
    if (body.health > 0) {
      turnView(body, action.turn);
      this.arena.move(body, action, this.tickSeconds, cheat?.gravity ?? 1);
    } else if (this.nowSeconds >= respawnsAtSeconds) Object.assign(body, this.freshBody());
    body.path.push([...body.position]);
  }

  private runAimbot(player: Player, { fire, isFighting }: Action): void {
    const { aimbot, body } = player;
    if (!aimbot || body.health === 0) return;
    const turn = aimbot.turn(body, this.surroundingsOf(player), fire, isFighting);
    turnView(body, turn);
    if (aimbot.options.isSilent) player.silentTurn = turn;
  }

  private shoot(shooter: Player): void {
    if (this.nowSeconds < shooter.reloadedAtSeconds) return;
    shooter.reloadedAtSeconds = this.nowSeconds + SHOT_SECONDS;
    const victim = this.enemiesOf(shooter).find(
      ({ body }) =>
        pointsAt(shooter.body, body) && this.arena.isInSight(shooter.body.position, body.position),
    );
    if (!victim || victim.cheat?.takesNoDamage) return;
    const damage = Math.round(uniform(this.random, DAMAGE.low, DAMAGE.high));
    victim.body.health = Math.max(0, victim.body.health - damage);
    victim.respawnsAtSeconds = this.nowSeconds + RESPAWN_SECONDS;
  }
}
