// Made from schemas/sdl-mappings.schema.json by "npm run generate". Do not edit.

/**
 * The controllers that `aif controllers import` has added to a table. The import writes them to sdl.json, or to a name such as sdl-2.json if one of your files has that name. It also copies in each built-in controller that the folder lacks, so to renew a copy, delete it and import again. It changes no other file.
 */
export interface SdlMappings {
  $schema?: string;
  /**
   * The version of this format.
   */
  version: 1;
  /**
   * One entry for each distinct line that was imported. An import removes none. Each entry is a controller that plays as the Gamepad, and has no motion sensors.
   */
  sdlMappings: {
    /**
     * Ids count up from 10000 in the order of the lines, and skip any that your own files use. A later import recognises a device by its GUID, platform, `crc`, `hint` and `sdk` fields, updates its mapping and keeps its id.
     */
    controllerID: number;
    /**
     * A line of SDL's gamecontrollerdb.txt. A field such as `a`, `leftx` or `dpup` binds the Gamepad's input of that meaning to a button (`b3`), an axis (`a1`), half an axis (`+a1`, `-a1`), an inverted axis (`a1~`) or a hat (`h0.4`). `+leftx` and `-leftx` bind half of a stick's axis, and if only one half is bound, the range ends at 0. Opposite directions on one hat or axis exclude each other, but those on separate buttons do not. A field with no value binds nothing. `crc`, `hint`, `sdk>=`, `sdk<=`, `type` and `face` are kept but not evaluated, as is any unknown field, with a warning. The GUID may also be `xinput`, `hidapi` or `default`.
     */
    mapping: string;
  }[];
}
