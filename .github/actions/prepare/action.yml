name: prepare
description: Set up Go, and room for the build
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - if: runner.environment == 'github-hosted'
      shell: bash
      # A runner promises 14 GB, and the modules and their objects take more.
      run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
    - shell: bash
      # One cache for the user and for root, so that an import serves both.
      run: echo "DRYDOCK_CACHE=$RUNNER_TOOL_CACHE/drydock" >>"$GITHUB_ENV"
