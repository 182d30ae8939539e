# `goreleaser release --snapshot` builds this without publishing, and needs no key. `make test-release` also checks it.
version: 2
project_name: terraform-provider-hpc

# No "-SNAPSHOT" suffix: the CLIs install a prerelease only where a configuration names it exactly.
snapshot:
  version_template: "{{ incminor .Version }}"

builds:
  - &build
    id: provider
    main: .
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    hooks:
      # The manifest is published from the checkout. This copy lets dist/ be checked against the sums.
      post: cp terraform-registry-manifest.json dist/{{ .ProjectName }}_{{ .Version }}_manifest.json
  - <<: *build
    id: sandbox
    main: ./internal/cmd/hpc-sandbox
    binary: hpc-sandbox
    ldflags: ["-s -w"]
    hooks: {}

archives:
  - id: provider
    ids: [provider]
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      # The embedded hardware tables have a licence of their own.
      - src: internal/domain/hardware/data/*
        dst: hardware-data
        strip_parent: true
  # Not a zip, and not in the signed sums, so that no registry takes it for a build of the provider.
  - id: sandbox
    ids: [sandbox]
    formats: [tar.gz]
    name_template: "hpc-sandbox_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]

checksum:
  ids: [provider]
  algorithm: sha256
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    cmd: tools/release/sign.sh
    args: ["${artifact}", "${signature}", "{{ if .IsSnapshot }}optional{{ else }}required{{ end }}"]
    output: true

release:
  github:
    owner: hpc-tf
    name: terraform-provider-hpc
  extra_files: *manifest

changelog:
  disable: true
