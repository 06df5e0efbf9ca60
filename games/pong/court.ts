// Lengths are in map units, from the centre of a court, and times are in ticks.

/** What the camera shows. An aim of -1 is its top, so that the paddle lies under the mouse. */
export const VIEWPORT = { halfWidth: 480, halfHeight: 270 };
export const COURT = { halfWidth: 460, halfHeight: 230 };
export const PADDLE_BODY = { x: 420, halfWidth: 7, halfHeight: 42, topSpeed: 12 };
export const BALL_RADIUS = 8;
export const WINNING_SCORE = 7;

/** How far up or down from the centre line the middle of a paddle, and that of the ball, can go. */
export const PADDLE_RANGE = COURT.halfHeight - PADDLE_BODY.halfHeight;
export const BALL_RANGE = COURT.halfHeight - BALL_RADIUS;
/** Where the ball's middle is as it touches a paddle. */
export const CONTACT_X = PADDLE_BODY.x - PADDLE_BODY.halfWidth - BALL_RADIUS;

/** The courts are so far apart that a player's nearest actor is always their opponent. */
const SPACING = 2048;
/** 500 courts make a square, whose coordinates a float32 still holds to a hundredth of a unit. */
const COURTS_IN_A_ROW = 23;

/** Paddles 0 and 1 play on court 0 with ball 0, paddles 2 and 3 on court 1 with ball 1, and so on. */
export function courtOf(paddle: number): number {
  return paddle >> 1;
}

export function opponentOf(paddle: number): number {
  return paddle ^ 1;
}

/** -1 on the left, 1 on the right. */
export function sideOf(paddle: number): number {
  return paddle % 2 === 0 ? -1 : 1;
}

/** The paddle at the end of a court that the sign of `direction` points to. */
export function paddleAt(court: number, direction: number): number {
  return 2 * court + (direction < 0 ? 0 : 1);
}

export function centreOf(court: number): { x: number; y: number } {
  return { x: (court % COURTS_IN_A_ROW) * SPACING, y: Math.floor(court / COURTS_IN_A_ROW) * SPACING };
}

/** Reflects `y` off the walls. It gives the real position of a ball that would have reached `y` without them. */
export function betweenWalls(y: number): number {
  const laps = (y + BALL_RANGE) / (4 * BALL_RANGE);
  return BALL_RANGE * (1 - 4 * Math.abs(laps - Math.floor(laps) - 0.5));
}
