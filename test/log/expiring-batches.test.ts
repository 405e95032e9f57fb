import { expect, test } from '@jest/globals';
import { decodeBatch, encodeBatch } from '../../shared/model/batch-encoding.ts';

test.each([1, 5000])('only a batch with an expiry has a codec that release 0.1.0 refuses (%i bytes)', async (bytes) => {
  const plain = { index: 0, body: Buffer.alloc(bytes), binary: true, key: 'k' };
  const expiring = { ...plain, index: 1, expiresAt: 0 };
  expect((await encodeBatch([plain]))[0]).toBeLessThan(2);
  const batch = await encodeBatch([plain, expiring]);
  expect(batch[0]).toBeGreaterThan(1);
  expect(await decodeBatch(batch)).toEqual([plain, expiring]);
});
