version: 2
project_name: belay

before:
  hooks:
    - make page
    - go run ./scripts/manual .tools/manual

builds:
  - main: ./cmd/belay
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X belay/internal/cli.release={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
    targets: [linux_amd64_v1, linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0, windows_amd64_v1]

archives:
  - name_template: "belay_{{.Version}}_{{.Os}}_{{.Arch}}"
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README*.md
      - docs
      - { src: .tools/manual/man/*, dst: man, strip_parent: true }
      - { src: .tools/manual/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm, apk]
    description: Your own shell, where a plain sentence becomes a task that can be undone
    maintainer: The belay maintainers
    license: Apache-2.0
    section: shells
    recommends: [ca-certificates]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/belay/copyright }
      - { src: .tools/manual/man/*, dst: /usr/share/man/man1/ }
      - { src: .tools/manual/completions/belay.bash, dst: /usr/share/bash-completion/completions/belay }
      - { src: .tools/manual/completions/belay.fish, dst: /usr/share/fish/vendor_completions.d/belay.fish }
      - { src: .tools/manual/completions/_belay, dst: /usr/share/zsh/vendor-completions/_belay, packager: deb }
      - { src: .tools/manual/completions/_belay, dst: /usr/share/zsh/site-functions/_belay, packager: rpm }
      - { src: .tools/manual/completions/_belay, dst: /usr/share/zsh/site-functions/_belay, packager: apk }

# A formula, not a cask: it serves Linux too, and Gatekeeper does not quarantine it.
brews:
  - description: Your own shell, where a plain sentence becomes a task that can be undone
    license: Apache-2.0
    skip_upload: true
    repository: { owner: belay, name: homebrew-tap }
    url_template: '{{envOrDefault "BELAY_DOWNLOAD_URL" (printf "file://%s/dist" .Env.PWD)}}/{{.ArtifactName}}'
    install: |
      bin.install "belay"
      man1.install Dir["man/*.1"]
      bash_completion.install "completions/belay.bash" => "belay"
      zsh_completion.install "completions/_belay"
      fish_completion.install "completions/belay.fish"
    test: system "#{bin}/belay", "--version"

checksum:
  name_template: checksums.txt

changelog:
  disable: true
