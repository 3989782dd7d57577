# No patches: it reboots the hosts that owe a reboot, once, and leaves the others alone.
name: january-reboots
ticket: CHG0012345
hosts: [all]
patches: []
reboot: if-needed
