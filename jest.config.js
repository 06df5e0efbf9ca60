const transform = {
  '\\.ts$': [
    'ts-jest',
    { useESM: true, tsconfig: { module: 'esnext', moduleResolution: 'bundler', esModuleInterop: true } },
  ],
};

export default {
  roots: ['<rootDir>/test'],
  // Each `npm run test:KIND` sets AIF_TEST_KIND.
  testMatch: [`**/*.${process.env.AIF_TEST_KIND ?? 'test'}.ts`],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '^aif-runtime/arena$': '<rootDir>/games/arena/public.ts',
    '^aif-runtime/spg$': '<rootDir>/spg/index.ts',
  },
  transform,
  testEnvironment: '<rootDir>/scripts/jest-environment.js',
  testSequencer: '<rootDir>/scripts/longest-first.js',
  // Only a limit on hangs: no test measures time.
  testTimeout: 180_000,
  maxWorkers: 2,
};
