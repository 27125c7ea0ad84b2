version: 2
project_name: cacheload
builds:
  # Go takes the version from git.
  - main: ./cmd/cacheload
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - files: [LICENSE, README.md, CONTRIBUTING.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]
nfpms:
  - formats: [deb]
    maintainer: The cacheload project
    description: A load tester for caches, which stages the moments when they fail.
    license: MIT
    section: devel
    contents:
      - {src: LICENSE, dst: /usr/share/doc/cacheload/copyright}
      - {src: docs/, dst: /usr/share/doc/cacheload/, type: tree}
