inventory: [hosts.ini]
limits:
  prod: { hosts: prod, maxDown: 1 }
freezes:
  - { from: 2027-01-18, to: 2027-01-20, timezone: Europe/Berlin, hosts: prod, reason: quarterly close }
allowOverride: true
