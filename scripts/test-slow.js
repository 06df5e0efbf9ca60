import { runJest } from './jest.js';

runJest({ AIF_TEST_KIND: 'slow' });
