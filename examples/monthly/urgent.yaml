# One fix that cannot wait for the freeze to end. It still takes production down one host at a time.
name: january-urgent
ticket: CHG0012399
hosts: [prod]
patches: [lab-quick2]
onClaimed: take-over
override: { freezes: true, reason: CHG0012399 }
