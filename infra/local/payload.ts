import { limits } from '../../shared/contract/limits.ts';

const STEP_BYTES = 16 * 1024;
const WIDEST_ESCAPE = '\\u0000'.length;

/** How many bytes each byte of UTF-8 text takes inside a JSON string. */
const ESCAPED_WIDTH = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte < 0x80 ? JSON.stringify(String.fromCharCode(byte)).length - 2 : 1,
);

/**
 * Whether an event or a result fits Lambda's bound once serialised, without serialising its body.
 * `body` is the bytes that `payload.body` stands for.
 */
export function fitsLambda(payload: { readonly isBase64Encoded?: boolean }, body: Buffer): boolean {
  let room =
    limits.lambdaPayloadBytes -
    Buffer.byteLength(JSON.stringify({ ...payload, body: '', bodyBytes: undefined, acceptsBytes: undefined }));
  if (payload.isBase64Encoded) return Math.ceil(body.length / 3) * 4 <= room;
  const widths = ESCAPED_WIDTH;
  // Counting stops as soon as the rest would fit even if all of it needed the widest escape.
  for (let at = 0; (body.length - at) * WIDEST_ESCAPE > room; ) {
    if (room < body.length - at) return false;
    for (const end = Math.min(at + STEP_BYTES, body.length); at < end; at++) {
      room -= widths[body[at] as number] as number;
    }
  }
  return true;
}
