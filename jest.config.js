const transform = {
  '\\.ts$': [
    'ts-jest',
    { useESM: true, tsconfig: { module: 'esnext', moduleResolution: 'bundler', esModuleInterop: true } },
  ],
};

export default {
  roots: ['<rootDir>/test'],
  // `npm run test:native` sets AIF_TEST_NATIVE, once it has built tfjs-node.
  testMatch: [process.env.AIF_TEST_NATIVE ? '**/*.native.ts' : '**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '^aif-runtime/arena$': '<rootDir>/games/arena/public.ts',
    '^aif-runtime/spg$': '<rootDir>/spg/index.ts',
  },
  transform,
  testSequencer: '<rootDir>/scripts/longest-first.js',
  // Only a limit on hangs: no test measures time.
  testTimeout: 180_000,
  maxWorkers: 2,
};
