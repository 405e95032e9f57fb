version: 1
topics:
  - name: sign-ups
groups:
  - name: welcome
    subscriptions:
      - { topic: sign-ups, maxAttempts: 5, retryDelaySeconds: 30 }
