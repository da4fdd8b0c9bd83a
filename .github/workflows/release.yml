name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml
    with:
      release: ${{ github.ref_name }}

  publish:
    # It is skipped unless every check has passed, the gate among them.
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - uses: actions/download-artifact@v5
        with:
          pattern: '{bundle,matrix}'
          merge-multiple: true
          path: _artifacts
      # The bundle that was tested, not a new one.
      - run: make dist --assume-old=bundle
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes _artifacts/dist/* _artifacts/matrix.html
        env:
          GH_TOKEN: ${{ github.token }}
