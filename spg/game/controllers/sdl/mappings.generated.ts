// Made from schemas/sdl-mappings.schema.json by "npm run generate". Do not edit.

/**
 * Rows of the table of controllers, as "aif controllers import" keeps them.
 */
export interface SdlMappings {
  $schema?: string;
  version: 1;
  sdlMappings: {
    controllerID: number;
    /**
     * A line of SDL's gamecontrollerdb.txt.
     */
    mapping: string;
  }[];
}
