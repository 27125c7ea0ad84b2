# A scenario file as the first release read it. Later releases must make the same run of it.
scenario: cold-start
clock: virtual
seed: 7
rate: 200
arrival: poisson
duration: 20s
timeout: 500ms
ttl: 30s
instances: 2
origin-latency: 20ms
origin-concurrency: 10
write-ratio: 5%
absent-share: 0.01
mitigations: jitter+singleflight
threshold:
  - miss.p99<800ms
classes:
  - {name: product, share: 80%, keys: 500, alpha: 1.1, ttl: 10m, value-size: 2000}
  - {name: search, share: 20%, keys: 1e3, alpha: 0.6, origin-latency: 40ms}
events:
  - {at: 2s, do: expire-key, key: 1}
  - {at: 4s, do: rate, to: 2x}
  - {at: 5s, do: origin-slow, by: 10ms, for: 1s}
  - {at: 7s, do: store-slow, by: 1ms, for: 1s}
  - {at: 9s, do: lose-cache}
  - {at: 11s, do: scan, for: 8s}
