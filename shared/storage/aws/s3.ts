/*
 * What Headrace relies on in S3. docs/internals/aws.md explains the sources in brackets.
 *
 * - A put is whole or absent, and reads see puts and deletes at once. Blobs have new names, so no put is conditional.
 *   See log/pack-batches.ts, storage/payloads.ts. [API; Welcome]
 * - A missing or deleted object is 404 with `s3:ListBucket`, and 403 without. See storage/aws/s3.ts,
 *   construct/permissions.ts. [API; DeleteMarker]
 * - A get has one range. A range past the end is `InvalidRange`. See storage/aws/s3.ts. [API]
 * - A listing is in UTF-8 order. A page has up to 1,000 keys and may have fewer, and a 200 may hold broken XML. See
 *   storage/aws/s3.ts, storage/retry.ts. [ListingKeysUsingAPIs; API]
 * - `SlowDown`, `InternalError`, `RequestTimeout` and `OperationAborted` are temporary. See storage/retry.ts.
 *   [ErrorBestPractices; API]
 * - A prefix allows 3,500 writes and 5,500 reads a second. A key is at most 1,024 bytes. See segmentBlobKey.
 *   [optimizing-performance, object-keys]
 * - With versioning a delete leaves a marker. One rule expires old versions, counted from the delete, and lone markers.
 *   See construct/data.ts. [API; intro-lifecycle-rules, lifecycle-configuration-examples]
 * - A newly versioned bucket should be left for 15 minutes before it is written. See
 *   docs/guides/deploying.md#first-deploy. [manage-versioning-examples]
 * - Denying `s3:DeleteBucket` protects a bucket, and only an empty one can be deleted. See construct/data.ts.
 *   [delete-bucket]
 * - A KMS key needs `GenerateDataKey` to write and `Decrypt` to read. A bucket key changes only the encryption context.
 *   See construct/compute.ts. [UsingKMSEncryption, bucket-key]
 *
 * The code also allows for a truncated listing with no key at all, which AWS does not state.
 */

import {
  DeleteObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import type { BlobPage, Blobs } from '../blobs.ts';
import { errorName } from '../retry.ts';
import { singleAttempt } from './connections.ts';
import { withTimeout } from './timeout.ts';

/** Blobs in an S3 bucket. The caller needs `s3:ListBucket`, or S3 reports a missing blob as denied. */
export function s3Blobs(bucket: string, config: S3ClientConfig = {}): Required<Blobs> {
  // Waiting for `100 Continue` before a large body would cost a round trip.
  const client = new S3Client({ ...singleAttempt, expectContinueHeader: false, ...config });
  return {
    async put(key, bytes): Promise<void> {
      const command = new PutObjectCommand({ Bucket: bucket, Key: key, Body: bytes });
      await withTimeout((options) => client.send(command, options));
    },

    async get(key, range): Promise<Buffer | undefined> {
      // HTTP has no empty range, so one byte is asked for and dropped.
      const Range = range && `bytes=${range.start}-${range.start + Math.max(range.length, 1) - 1}`;
      try {
        return await withTimeout(async (options) => {
          const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: key, Range }), options);
          const bytes = (await Body?.transformToByteArray()) ?? new Uint8Array();
          return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).subarray(0, range?.length);
        });
      } catch (error) {
        if (errorName(error) === 'NoSuchKey') return undefined;
        if (errorName(error) === 'InvalidRange') return Buffer.alloc(0);
        throw error;
      }
    },

    async delete(key): Promise<void> {
      await withTimeout((options) => client.send(new DeleteObjectCommand({ Bucket: bucket, Key: key }), options));
    },

    async deleteMany(keys): Promise<void> {
      const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
      const command = new DeleteObjectsCommand({ Bucket: bucket, Delete });
      // The request succeeds even if some of its keys fail.
      const [failure] = (await withTimeout((options) => client.send(command, options))).Errors ?? [];
      if (!failure) return;
      const $metadata = { httpStatusCode: failure.Code === 'AccessDenied' ? 403 : 500 };
      throw Object.assign(new Error(`${failure.Key}: ${failure.Message}`), { name: failure.Code, $metadata });
    },

    async list(prefix, after): Promise<BlobPage> {
      // S3 may cut a page short at any point, and among the delete markers that retention leaves it may hold no key.
      for (let ContinuationToken: string | undefined; ; ) {
        const command = new ListObjectsV2Command({
          Bucket: bucket,
          Prefix: prefix,
          StartAfter: after,
          ContinuationToken,
        });
        const page = await withTimeout((options) => client.send(command, options));
        const keys = (page.Contents ?? []).flatMap(({ Key }) => Key ?? []);
        ContinuationToken = page.NextContinuationToken;
        if (keys.length > 0 || !ContinuationToken) return { keys, more: page.IsTruncated ?? false };
      }
    },
  };
}
