import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

const HOT = `Math, Number, Object, Array, Map, Set, Symbol, String, Boolean, JSON, ArrayBuffer, DataView, Uint8Array,
  Uint16Array, Uint32Array, Int32Array, Float32Array, Float64Array`;

/** In a sandbox each read of a global calls into Node, which makes a game several times slower. A constant does not. */
export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${HOT} } = globalThis;`, this.getVmContext());
  }
}
