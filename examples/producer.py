#!/usr/bin/env python3
"""A Headrace producer over plain HTTP, using only Python's standard library.

    HEADRACE_URL=http://127.0.0.1:4590 HEADRACE_KEY=... python3 producer.py TOPIC BODY...

In your own program, import `publish`.
"""
import http.client
import json
import os
import random
import sys
import time
import urllib.error
import urllib.request
import uuid

TRIES = 6


def publish(topic, messages):
    """Stores up to 1,000 messages, such as {"key": "a", "body": "text"}, and returns a result for each."""
    request = urllib.request.Request(
        f"{os.environ['HEADRACE_URL'].rstrip('/')}/v1/topics/{topic}/messages",
        data=json.dumps({"messages": messages}).encode(),
        headers={
            "Authorization": f"Bearer {os.environ['HEADRACE_KEY']}",
            "Content-Type": "application/json",
            "Idempotency-Key": str(uuid.uuid4()),  # The same for every try, so that nothing is stored twice.
        },
    )
    for tries in range(1, TRIES + 1):
        wait = random.uniform(0, 0.25 * 2**tries)
        try:
            with urllib.request.urlopen(request, timeout=35) as response:
                return json.load(response)["results"]
        except urllib.error.HTTPError as error:
            if tries == TRIES or (error.code < 500 and error.code != 429):
                raise RuntimeError(f"publish: {error.code} {error.read().decode(errors='replace')}") from None
            retry_after = error.headers.get("Retry-After", "")
            wait += int(retry_after) if retry_after.isdigit() else 0
        except (OSError, http.client.HTTPException, json.JSONDecodeError):
            if tries == TRIES:
                raise
        time.sleep(wait)


if __name__ == "__main__":
    if len(sys.argv) < 3 or not {"HEADRACE_URL", "HEADRACE_KEY"} <= os.environ.keys():
        sys.exit(__doc__)
    for result in publish(sys.argv[1], [{"body": body} for body in sys.argv[2:]]):
        print(result["id"])
