const FALLS_WITH_HARM = /health|hit_?points|(^|[^a-z])hp($|[^a-z])|life/i;
const RISES_WITH_HARM = /^(percent|damage)([_ ]?(taken|percent))?$/i;
/** Such a column counts what a player does to others, or is a limit or a clock. */
const NOT_OWN_HEALTH = /dealt|done|given|inflict|max|time/i;

/** The sign of a change that harms the player, if a column's name says that it holds their health, and otherwise 0. */
export function harmByName(name: string): number {
  if (NOT_OWN_HEALTH.test(name)) return 0;
  return FALLS_WITH_HARM.test(name) ? -1 : Number(RISES_WITH_HARM.test(name));
}
