type Headers = {
  readonly 'headrace-application'?: string | undefined;
  readonly 'headrace-application-version'?: string | undefined;
  readonly 'headrace-client'?: string | undefined;
};

function decoded(label: string | undefined): string | undefined {
  try {
    return label && decodeURIComponent(label);
  } catch {
    return label;
  }
}

export function applicationVersion(headers: Headers): string | undefined {
  return decoded(headers['headrace-application-version']);
}

/** What a caller says it is. The headers may be percent-encoded, which is how text beyond ASCII gets through. */
export function clientLabels(headers: Headers): { application: string | undefined; client: string | undefined } {
  return { application: decoded(headers['headrace-application']), client: decoded(headers['headrace-client']) };
}
