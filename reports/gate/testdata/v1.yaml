# What a release must show.
runs:
  - tool: drydock
    driver: virtualbox
    required: true
    knownFailures:
      - id: a/known
        reason: The controller is slow to start.
        expires: 2027-03-01
    mustPass:
      - a/known
      - a/one # The first of them.
      - a/two
  - tool: drydock
    driver: vmware
    required: false
    mustPass:
      - a/one
version: 1
