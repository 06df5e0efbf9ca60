// Runs the *.slow.ts tests, with docker-compose from conda-forge if it can be fetched.
import { fromConda } from './conda.js';
import { runJest } from './jest.js';

runJest({
  AIF_TEST_KIND: 'slow',
  AIF_TEST_COMPOSE: fromConda('compose', 'docker-compose', ['docker-compose']),
});
