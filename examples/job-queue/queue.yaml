version: 1
topics:
  - name: urgent-mail
  - name: bulk-mail
    crons:
      - name: weekly-digest
        cron: 0 9 * * MON
        timeZone: Europe/Berlin
        message: { body: '{"to":"staff@example.com","subject":"Weekly digest"}' }
groups:
  - name: mailer
    subscriptions:
      - { topic: urgent-mail, priority: 9, maxAttempts: 5, retryDelaySeconds: 2 }
      - { topic: bulk-mail, fair: true, maxInFlightPerKey: 5, maxMessagesPerSecond: 100 }
