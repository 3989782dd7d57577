# The month's security updates. Reboots are left to reboots.yaml, which runs when the teams can spare their hosts.
name: january
ticket: CHG0012345
hosts: [all]
patches: [security]
maxUnreachable: 1 # one dev box that is switched off does not end the month
notAfter: 2027-01-26T06:00:00Z
rings:
  - { hosts: dev, soak: 2d }
  - { hosts: staging, soak: 5d }
  - { hosts: prod, approveBefore: true }
