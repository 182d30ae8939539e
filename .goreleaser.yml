# To try a release without publishing or signing: goreleaser release --snapshot --clean --skip=sign
version: 2
project_name: terraform-provider-hpc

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
  - <<: *build
    id: sandbox
    main: ./internal/cmd/hpc-sandbox
    binary: hpc-sandbox
    ldflags: ["-s -w"]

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
  # The Registry wants a binary, detached signature from an RSA or DSA key.
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  github:
    owner: hpc-tf
    name: terraform-provider-hpc
  extra_files: *manifest

changelog:
  disable: true
