name: ci

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:
  workflow_call:
    inputs:
      release:
        description: The version that is being released. It gets every check, and the whole gate
        type: string
        required: true

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test]
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: make ${{ matrix.target }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: make bundle
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: _artifacts/drydock.bundle
          compression-level: 0
          retention-days: 2

  drivers:
    needs: image
    strategy:
      fail-fast: false
      matrix:
        driver: [native, docker, podman, none, ssh, qemu, virtualbox]
    name: ${{ matrix.driver }}
    uses: ./.github/workflows/driver.yml
    with:
      driver: ${{ matrix.driver }}
      runner: ubuntu-24.04
      everything: ${{ inputs.release != '' || github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}

  # What a user does: an ordinary account, cgroup v2, and upstream's own binaries.
  rootless:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - name: Prepare the host as doctor advises, and give up sudo
        run: |
          make host-packages
          echo "abi <abi/4.0>, profile drydock \"$PWD/bin/drydock\" flags=(unconfined) { userns, }" | sudo tee /etc/apparmor.d/drydock
          sudo apparmor_parser -r /etc/apparmor.d/drydock
          sudo loginctl enable-linger "$USER"
          sudo chmod 0 /usr/bin/sudo
      - run: make e2e LEVEL=core DRYDOCK_DOWNLOADS=
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: rootless
          path: _artifacts/drydock-*/

  vmware:
    needs: image
    # Never for a pull request, whose code would run on a machine of yours.
    if: vars.VMWARE_RUNNER != '' && github.event_name != 'pull_request'
    uses: ./.github/workflows/driver.yml
    with:
      driver: vmware
      runner: ${{ vars.VMWARE_RUNNER }}
      everything: ${{ inputs.release != '' || github.event_name != 'push' }}

  gate:
    needs: [drivers, vmware]
    # Also after a failure: the matrix is there to show it, and a required check that is skipped counts as passed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - uses: actions/download-artifact@v5
        with:
          pattern: drydock-*
          path: _artifacts
      - run: make report && cat _artifacts/matrix.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: matrix
          path: _artifacts/matrix.html
      - run: make gate
        env:
          RELEASE: ${{ inputs.release }}
      - name: Every driver's job must have passed
        # vmware is skipped where it has no runner.
        run: test "$DRIVERS" = success && { test "$VMWARE" = success || test "$VMWARE" = skipped; }
        env:
          DRIVERS: ${{ needs.drivers.result }}
          VMWARE: ${{ needs.vmware.result }}
