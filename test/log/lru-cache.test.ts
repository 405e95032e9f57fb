import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LRUCache } from 'lru-cache';
import { LruCache } from '../../shared/lib/lru-cache.ts';

const step = fc.record({
  action: fc.constantFrom('get', 'set', 'set with a size', 'delete'),
  key: fc.constantFrom('a', 'b', 'c', 'd', 'e'),
  size: fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 12 })),
});

test('the cache keeps and evicts what the lru-cache package does', () => {
  const sizeOf = ({ size }) => size;
  fc.assert(
    fc.property(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
      const ours = new LruCache(10, sizeOf);
      const reference = new LRUCache({ maxSize: 10, sizeCalculation: sizeOf });
      for (const { action, key, size } of steps) {
        const value = { size };
        if (action === 'get') expect(ours.get(key)).toBe(reference.get(key));
        for (const cache of [ours, reference]) {
          if (action === 'set') cache.set(key, value);
          if (action === 'set with a size') cache.set(key, value, { size: size + 1 });
          if (action === 'delete') cache.delete(key);
        }
        expect(ours.size).toBe(reference.size);
      }
    }),
    { seed: 1 },
  );
});
