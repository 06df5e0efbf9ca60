import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

const HOT_GLOBALS = `Math, Number, Object, Array, Map, Set, Symbol, String, Boolean, JSON, ArrayBuffer, DataView, Uint8Array,
  Uint16Array, Uint32Array, Int32Array, Float32Array, Float64Array`;

/**
 * Makes Jest's sandbox faster. There, each read of a global calls into Node, which makes a game several times
 * slower. This shadows the most used globals with constants.
 */
export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${HOT_GLOBALS} } = globalThis;`, this.getVmContext());
  }
}
