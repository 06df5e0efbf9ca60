// Made from schemas/recording.schema.json by "npm run generate". Do not edit.

/**
 * The engine whose AI AIM predicts the column: PE-AI for `physics`, BE-AI for `behaviour` and RE-AI for `rules`. Positions always belong to physics. Any other column without an engine is context, which the twin reads but does not predict.
 */
export type Engine = 'physics' | 'behaviour' | 'rules';

/**
 * The inputs and the state of one player. A recording keeps this in recording.json, and a game declares it as its `layout`. No input or state column may be named `match`, `player`, `tick` or `__proto__`, and no two names may differ only in letter case.
 */
export interface Layout {
  /**
   * The version of this format. The default is 1, and a file with a `mapping` has version 2.
   */
  version?: 1 | 2;
  /**
   * The name of the game.
   */
  name?: string;
  /**
   * The number of ticks in a second.
   */
  tickRate: number;
  /**
   * The name of a column that marks cheats, from which the cheat detector learns. For honest play it is empty, or has a value such as `0`, `no` or `legit`. It is never a feature, so it cannot also be declared as an input or state. Files may lack it.
   */
  label?: string;
  /**
   * The name of a column that is `1` or `true` where the server set the player's state itself, as in a correction or a stand-in. Otherwise it is `0` or empty. It is never a feature, so it cannot also be declared as an input or state. Files may lack it.
   */
  corrected?: string;
  /**
   * The name of a state column that is 0 while the player is out of play.
   */
  alive?: string;
  /**
   * What the player sent, by column name. A recording may have no inputs.
   */
  inputs: {
    [k: string]: InputColumn;
  };
  /**
   * The player's state after the tick, by column name.
   */
  state: {
    [k: string]: StateColumn;
  };
  mapping?: Mapping;
  [k: string]: unknown;
}
export interface InputColumn {
  /**
   * An analogue input lies between `min` and `max`, and a digital one is 0 or 1. In a recording, other values cause a warning. An analogue one is then kept as it is, and a digital one counts as 1 from 0.5 up.
   */
  kind: 'analogue' | 'digital';
  /**
   * The lowest value of an analogue input. The default is -1.
   */
  min?: number;
  /**
   * The highest value of an analogue input. The default is 1.
   */
  max?: number;
  /**
   * Marks an action such as Fire, which no prediction may invent.
   */
  oneShot?: boolean;
  [k: string]: unknown;
}
export interface StateColumn {
  /**
   * What the column holds. A `position` is one coordinate. A `category` may be text, and its values are compared loosely: `Run` equals `run`, `2` equals `2.0`, and `true` equals `1`. Training learns up to 1,024 values of a category, each of which needs eight rows, and treats the rest as never seen.
   */
  kind: 'position' | 'angle' | 'number' | 'category';
  /**
   * The size of an angle's full turn, such as 360. The default is 2π.
   */
  period?: number;
  engine?: Engine;
  [k: string]: unknown;
}
/**
 * Where a logger's own files keep the columns of a plain recording. A model knows only the declared names, so it also serves a plain recording or a sidecar that uses those names.
 */
export interface Mapping {
  /**
   * The column that names the match. Where its cell is empty, the file's path is used, with a warning.
   */
  match?: string;
  /**
   * A column that divides a match into rounds. Round 2 of `m1` becomes the match `m1/2`.
   */
  round?: string;
  /**
   * The column that names the player, or several columns that do so together. `["team", "jersey"]` gives names such as `home/7`.
   *
   * @minItems 1
   * @maxItems 8
   */
  player?: string | string[];
  /**
   * The column that counts ticks. A tick is a whole number, and may be negative.
   */
  tick?: string;
  /**
   * A column of times, to use in place of `tick`. A time is a number, a timestamp such as `2024-05-01T18:01:12.5Z`, or `hh:mm:ss` or `mm:ss` with any decimals. Of an ambiguous date such as `01/02/2024 18:01:12`, only the time of day is read. A row's tick is its time in seconds multiplied by `tickRate`, and rounded. With dates, ticks count from 0 at the match's first row. If a row's tick is taken, it gets the next one, or is skipped if that is more than 1.5 ticks after its time. If the game steps unevenly, positions are adjusted to the times of their ticks. If the clock has only whole seconds, the rows of each second are spread over it.
   */
  time?: string;
  /**
   * The unit of times that are plain numbers. The default is `s`. `d` means days, as in a spreadsheet's dates.
   */
  timeUnit?: 's' | 'ms' | 'us' | '100ns' | 'ns' | 'min' | 'h' | 'd';
  /**
   * Set this if the time or tick falls as play goes on. It is then negated, so that ticks rise towards 0.
   */
  countsDown?: boolean;
  /**
   * A pattern for a file's path, without its ending, from which the match and player are read. The default is `{match}`. `{match}/{player}` means a folder for each match with a file for each player, and `{player}_{match}` and `{match}/{player}/log` work likewise. If the last segment is `*`, as for partitioned Parquet, only the folders count, and `steamid=7` is read as `7`. If nothing names the match, it is `1`.
   */
  path?: string;
  /**
   * An extra ending of files to read, such as `.log`. Such a file is JSON Lines if it starts with a brace, and CSV otherwise.
   */
  ending?: string;
  /**
   * For files that have a set of columns for each player: patterns such as `p#_*`, where `#` is a number and `*` is the declared name. `p1_x` is then the `x` of player `p1`. Other columns, such as `ball_x`, go to every player. The header `Player7,,` is read as `Player7_x,Player7_y,`.
   *
   * @minItems 1
   * @maxItems 200
   */
  wide?: string[];
  /**
   * Where to find each declared column that the files do not have under its own name.
   */
  columns?: {
    [k: string]: MappedColumn;
  };
}
export interface MappedColumn {
  /**
   * The name of the column in the files, or the names of the four columns of a quaternion.
   */
  from: string | string[];
  /**
   * Which part to take of a vector in one cell, counted from 0. A vector may be written as `(1.5, 0, 2)`, `[1.5 0 2]`, `Vector3(1.5, 0, 2)` or `X=1.5 Y=0 Z=2`, or as NumPy prints a tuple or Bukkit a Location. In brackets it needs no quotes. Parts 0 to 2 of a Godot transform or a Roblox CFrame are its position.
   */
  part?: number;
  /**
   * Which angle to take, in radians, of a quaternion, a Godot transform or a Roblox CFrame.
   */
  angle?: 'yaw' | 'pitch' | 'roll';
  /**
   * The order of a quaternion's parts. The default is `xyzw`.
   */
  order?: 'xyzw' | 'wxyz';
  /**
   * The axis that yaw turns about. The default is `y`.
   */
  up?: 'y' | 'z';
}
