import { UnseenNotices } from '../../spg/sidecar/handler/unseen-notices.js';

test.each([
  [false, 'Predictions for it are less accurate. Train'],
  [true, 'Predictions for it are less accurate, and rows with it are not judged for cheating. Train'],
])('the warning of an unseen value speaks of judging only with a detector: %s', (hasDetector, words) => {
  const warnings = [];
  const notices = new UnseenNotices(({ value }) => value, hasDetector);
  notices.announce('m', [{ column: 'move', value: 'fly', rows: 1 }], warnings);
  expect(warnings).toEqual([expect.stringContaining(words)]);
});
