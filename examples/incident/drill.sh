#!/bin/sh
# Causes an incident on a local queue that has queue.yaml, and then handles it.
set -eu
# Shows a command as you would type it, and runs it.
headrace() {
  printf '\n$ headrace'
  for word; do case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac; done
  echo
  npx headrace "$@"
}
run_ledger() { npx tsx "$(dirname "$0")/ledger.ts" "$1"; }

# A bad release meets some payments.
printf '{"id":%s,"amount":%s}\n' 1 9.99 2 -5 3 -12.5 | headrace publish payments
run_ledger bad

# 1. Find the group, and ask why it is failing.
headrace backlog
headrace group backlog ledger

# 2. Pause it.
headrace group pause ledger

# 3. Read the failures.
headrace dead-letters count ledger
headrace dead-letters list ledger --search negative

# 4. Deploy the fix, and resume.
headrace group resume ledger

# 5. Redrive what failed.
headrace redrive ledger --pattern 'Payment * has a negative amount' --dry-run
headrace redrive ledger --pattern 'Payment * has a negative amount'
run_ledger fixed

# 6. Replay what succeeded with a wrong result.
headrace seek ledger payments --time -15m --dry-run
headrace seek ledger payments --time -15m --yes
run_ledger fixed
headrace lag ledger
