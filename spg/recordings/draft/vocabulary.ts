// The names that games commonly give their columns.

const TRAILING_UNIT = /\s*(\(.*\)|\[\D*\])\s*$/;
/** A word starts at a capital that follows a small letter, and at a digit that follows a letter. */
const WORD_BOUNDARY = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)/gu;
const JOINED_AXIS = /^(p|pos|loc|v|vel|rot|move|stick|aim)([xyz])$|^([xyz])(pos|vel)$/;

/**
 * Splits a name into lower-case words. "LeftStickX" and "left-stick.x" both give left, stick, x, and "posx" gives
 * pos, x.
 */
export function wordsOf(name: string): string[] {
  return name
    .normalize('NFKC')
    .replace(TRAILING_UNIT, '')
    .replace(WORD_BOUNDARY, ' ')
    .toLowerCase()
    .replace(JOINED_AXIS, '$1$3 $2$4')
    .split(/[^\p{L}\d]+/u)
    .filter((word) => word !== '');
}

function anyWord(words: string): RegExp {
  return new RegExp(`(^| )(${words.trim().replace(/\s+/g, '|')})( |$)`);
}

/** The patterns for each kind of column. They are matched against a name's words, joined by spaces. */
const PATTERNS = {
  label:
    /^(player |meta )?((is|was|has|uses|using|used|known|confirmed) ?)?(label|cheat(s|er|ing|ed)?|((speed|wall|aim|fly|teleport) ?)?(hack(s|er|ing|ed)?|cheat)|((aim|trigger|spin) ?)?bot(ting)?|noclip|exploit(er|ing)|(vac )?banned)( (type|kind|label|flag|on|active|enabled))?$/,
  /** Such a column is the label only if none is named more plainly like one. */
  weakLabel:
    /^(player |meta )?((is|was) ?)?(suspicious|suspect(ed)?|flagged|ground ?truth|gt|y true|verdict|anomal(y|ous)|malicious|fraud|guilty)( (type|kind|label|flag|cheat(er)?))?$/,
  /** Such a column marks honest play, and not cheats. */
  honestLabel: /^(player |meta )?(is ?)?(legit(imate)?|honest|human|clean|fair)$/,
  correction:
    /^(is |was )?(server )?(corrected|correction|reconciled|rubber ?band(ed)?|stand in)( (flag|by server))?$/,
  bookkeeping:
    /^((server|client|game|wall|unix) )?(t|time|timestamp|date|datetime|clock|frame|seq|sequence|index|row|id|unnamed \d+|notes?|comments?|remarks?)( (s|ms|us|ns|utc|id|no|number))?$/,
  axis: /^[xyz]$/,
  /** What is left of a position's name without its axis. */
  position:
    /^((player|world|global|p|pos|position|loc|location|coords?|coordinates|origin|translation|transform|state|data|body|root|car|actor|entity|m|cm)( |$))*$/,
  /** Things that have a position and are not players. */
  nonPlayer: anyWord(
    'ball puck camera cam target goal cursor gaze spawn waypoint checkpoint hit bullet projectile head hand foot left right front rear wheel tyre tire enemy opponent min max prev last next delta',
  ),
  /** Things that a player may share with others, even where the column's name ends in "id". */
  setting: anyWord(
    'map level track stage arena world zone area room team class hero character champion skin item model type kind surface lane',
  ),
  vehicle: anyWord('vehicle car kart ship mount'),
  id: /(^| )(ids?|uu?id|guid|xuid|puuid|(steam|user|player|peer|client|account|session|match|net)(id|name)( \d+)?|ip|address|email|token|hash|seed|nick(name)?|(gamer)?tag|name)$/,
  /** These name either a pedal or a measurement. */
  pedal: /(^| )(acc|accel|acceleration|accelerator|power|clutch)$/,
  /** These name a measurement of a control, as in "brake_temp", and not the control itself. */
  gauge: anyWord('temp temps temperature wear bias count torque'),
  /** A state that is on or off. */
  flag: anyWord('is has on in air airborne ground grounded floor jumping falling alive dead powerup shield'),
  compass: anyWord('east easting north northing lat latitude lon lng longitude'),
  control:
    anyWord(`inputs? c?stick thumbstick joy joystick axis pad dpad gamepad steer steering throttle brake handbrake gas
    pedal trigger buttons? btn keys? pressed mouse ctrl cmd (forward|side|up)\\s?move`),
  /** These name a control only if the name has an axis, or the values are within -1 to 1. */
  steering: anyWord('move aim look turn strafe forward thrust horizontal vertical'),
  /** These name an input only if the values are all 0 or 1. */
  verb: /^(jump|fire|shoot|attack|boost|nitro|turbo|dash|sprint|crouch|duck|use|reload|block|dodge|kick|punch|drift|thrust|accelerate|handbrake|click|up|down|left|right|forward|back)( \d+)?$/,
  bitField: anyWord('buttons keys mask flags'),
  angle: anyWord(
    'heading yaw pitch roll angle angles viewangles rot rotation bearing azimuth orientation euler theta direction dir facing',
  ),
  physics:
    anyWord(`speed v vel velocity acc accel acceleration spin rpm altitude height air airborne ground grounded
    floor jumping falling`),
  rules:
    anyWord(`health hp score points lives stocks ammo laps? fuel energy damage percent mana stamina kills deaths
    gold coins money shield armou?r cooldown timer rank jumps charges alive dead powerup`),
  behaviour: anyWord(
    'action state status anim animation stance pose mode move gear facing weapon behaviou?r',
  ),
};

const ID = '(id|uu?id|guid|index|idx|slot|no|nr|num|number)';
const OWNER = '(server|game|physics|sim|simulation|world|match|session|current|total)';
const UNIT =
  '(s|secs?|seconds?|ms|msecs?|millis|milliseconds|us|usecs?|micros|microseconds|ns|nanos|nanoseconds|utc|iso|unix|epoch)';
const DISPLAY_NAME = '((player|user|driver|display|nick|actor|entity) ?)?name|nick|gamertag';
const LONG_UNIT = '(mins?|minutes|h|hrs?|hours|d|days)';

/** The names of key columns, which give a row's player, match and time. The likelier names come first. */
const KEY_NAMES = {
  player: [
    `player ?${ID}`,
    `(peer|user|client|account|steam|net|network|conn|connection|owner|participant|driver) ?${ID}( 64)?|xuid|puuid`,
    'player',
    `(entity|actor|agent|pawn|unit|object|avatar|car|kart|vehicle|character|ship) ?${ID}|p?id|uu?id|guid`,
    'peer|user|client|entity|actor|agent|driver|participant|slot',
    `session ?${ID}`,
    DISPLAY_NAME,
  ],
  match: [
    'match',
    `(match|game|race|battle|lobby|room|replay|demo) ?(${ID}|name|key|code)`,
    `(session|episode|run|trial) ?${ID}|session|episode|game|race`,
  ],
  round: [`(round|period|half|quarter|heat)( ?${ID})?`],
  tick: [
    'tick',
    `(${OWNER} ?)?ticks?( ?(${ID}|count|counter))?`,
    `(${OWNER} ?)?(frame|step|timestep)s?( ?(${ID}|count|counter|identifier))?`,
  ],
  time: [
    `(${OWNER} ?)?(time|t|elapsed( time)?|time elapsed|clock)( ?${UNIT}| ${LONG_UNIT})?`,
    `(${OWNER} ?)?(time ?stamp|ts|stamp|date ?time|uptime)( ?${UNIT})?|(ticks|unix|epoch|utc) ${UNIT}|${UNIT}`,
    `(unix|epoch|utc|wall|real|client|local|log|system) ?(time|timestamp|clock)( ?${UNIT})?|(created|logged|recorded) at|date|time since .*`,
  ],
  countdown: [
    `((.+ )?((time|clock|${UNIT}) ?(left|remaining|to go)|remaining ?time|count ?down)|remaining)( ?${UNIT}| ${LONG_UNIT})?`,
  ],
  team: [`(team|side|club|squad|faction)( ?(${ID}|name|abbr|colou?r))?`],
  displayName: [DISPLAY_NAME],
  anyId: [`.*(id|uu?id|guid)( 64)?|.+ ${ID}`],
};
const KEY_PATTERNS = new Map(
  Object.entries(KEY_NAMES).map(([kind, names]) => [
    kind,
    names.map((name) => new RegExp(`^(m )?(${name})$`)),
  ]),
);

/** Ranks a name as that of a key column, from 0 for the likeliest. Returns -1 if it is not such a name. */
export function rankOf(name: string, kind: keyof typeof KEY_NAMES): number {
  const patterns = KEY_PATTERNS.get(kind)!;
  // A nested key such as "meta.tick" is ranked by its end, unless that belongs to something else, as in "weapon.id".
  const innerName = /^(meta|header|data|state|payload|event|player|info)\.(.+)$/i.exec(name)?.[2];
  const rankOfText = (text: string): number =>
    patterns.findIndex((pattern) => pattern.test(wordsOf(text).join(' ')));
  const rank = rankOfText(name);
  return rank < 0 && innerName !== undefined ? rankOfText(innerName) : rank;
}

/** The columns that are named like this kind of key, with the likeliest first. */
export function rankedAs<Column extends { name: string }>(
  columns: Column[],
  kind: keyof typeof KEY_NAMES,
): Column[] {
  return columns
    .filter(({ name }) => rankOf(name, kind) >= 0)
    .sort((a, b) => rankOf(a.name, kind) - rankOf(b.name, kind));
}

/** Whether a name fits the pattern of any of these kinds of column. */
export function looksLike(name: string, ...kinds: (keyof typeof PATTERNS)[]): boolean {
  const text = wordsOf(name).join(' ');
  return kinds.some((kind) => PATTERNS[kind].test(text));
}

/** A name without its axis, such as "stick" for "stick_x". It is undefined unless the name has exactly one axis. */
export function stemOf(name: string): string | undefined {
  const words = wordsOf(name);
  const stem = words.filter((word) => !PATTERNS.axis.test(word));
  return stem.length === words.length - 1 ? stem.join(' ') : undefined;
}
