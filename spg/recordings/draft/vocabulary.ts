// What games commonly call their columns.

/** Lower-case words: "LeftStickX" and "left-stick.x" are both left, stick, x. So are "posx" and "xpos" two words. */
export function wordsOf(name: string): string[] {
  return name
    .normalize('NFKC')
    .replace(/\s*(\(.*\)|\[\D*\])\s*$/, '')
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)/gu, ' ')
    .toLowerCase()
    .replace(/^(p|pos|loc|v|vel|rot|move|stick|aim)([xyz])$|^([xyz])(pos|vel)$/, '$1$3 $2$4')
    .split(/[^\p{L}\d]+/u)
    .filter((word) => word !== '');
}

function anyWord(words: string): RegExp {
  return new RegExp(`(^| )(${words.trim().replace(/\s+/g, '|')})( |$)`);
}

const PATTERNS = {
  label: /^(is )?(label|cheat(s|er|ing|ed)?|hack(s|er)?)( (type|kind|label))?$/,
  bookkeeping:
    /^((server|client|game|wall|unix) )?(t|time|timestamp|date|datetime|clock|frame|seq|sequence|index|row|id|unnamed \d+|notes?|comments?|remarks?)( (s|ms|us|ns|utc|id|no|number))?$/,
  axis: /^[xyz]$/,
  /** What is left of a position's name without its axis. */
  place:
    /^((player|world|p|pos|position|loc|location|coord|coords|origin|translation|transform|m|cm)( |$))*$/,
  compass: anyWord('east easting north northing lat latitude lon lng longitude'),
  control:
    anyWord(`inputs? c?stick thumbstick joy joystick axis pad dpad gamepad steer steering throttle brake gas
    pedal trigger buttons? btn keys? pressed mouse ctrl cmd`),
  /** With an axis, or within -1 to 1. */
  steering: anyWord('move aim look turn strafe forward thrust horizontal vertical'),
  /** An input if it is only ever 0 or 1. */
  verb: /^(jump|fire|shoot|attack|boost|nitro|turbo|dash|sprint|crouch|duck|use|reload|block|dodge|kick|punch|drift|thrust|accelerate|handbrake|click|up|down|left|right|forward|back)( \d+)?$/,
  bitField: anyWord('buttons keys mask flags'),
  angle: anyWord(
    'heading yaw pitch roll angle rot rotation bearing azimuth orientation theta direction dir facing',
  ),
  physics:
    anyWord(`speed v vel velocity acc accel acceleration spin rpm altitude height air airborne ground grounded
    jumping falling`),
  rules:
    anyWord(`health hp score points lives stocks ammo laps? fuel energy damage percent mana stamina kills deaths
    gold coins money shield armou?r cooldown timer rank jumps charges alive dead powerup`),
  behaviour: anyWord(
    'action state status anim animation stance pose mode move gear facing weapon behaviou?r',
  ),
};

export function looksLike(name: string, kind: keyof typeof PATTERNS): boolean {
  return PATTERNS[kind].test(wordsOf(name).join(' '));
}

/** The rest of a name that has an axis: "stick" for "stick_x". */
export function stemOf(name: string): string | undefined {
  const words = wordsOf(name);
  const stem = words.filter((word) => !PATTERNS.axis.test(word));
  return stem.length === words.length - 1 ? stem.join(' ') : undefined;
}
