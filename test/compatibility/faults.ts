/** Refuses chosen writes, so that a fixture holds what a crash leaves behind. */
export function storageFaults() {
  const rules = new Set<(item) => boolean>();
  const guarded = (call) => async (input) => {
    const { pk, sk } = input.Item ?? input.Key;
    const item = { table: input.TableName, pk: pk.S, sk: sk.S };
    if (![...rules].some((refuses) => refuses(item))) return call(input);
    throw Object.assign(new Error('The fixture refuses this write.'), { $metadata: { httpStatusCode: 400 } });
  };
  return {
    wrapDynamoDb: (real) => ({ ...real, putItem: guarded(real.putItem), updateItem: guarded(real.updateItem) }),
    refuse: (rule) => rules.add(rule),
    refuseNextFill() {
      const rule = (item) => isFill(item) && rules.delete(rule);
      rules.add(rule);
    },
    /** Runs `work`, which fails or not as it may, while the writes that match `rule` are refused. */
    async interrupt(rule, work) {
      rules.add(rule);
      await work().catch(() => {});
      rules.delete(rule);
    },
  };
}

export type Faults = ReturnType<typeof storageFaults>;

export const isFill = ({ table }) => table.includes('-store-');
export const isKind = (prefix: string) => (item) => item.pk.startsWith(prefix);
