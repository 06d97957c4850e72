version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, misspell, nilerr, unconvert, unparam]
  settings:
    misspell:
      mode: restricted
    errcheck:
      exclude-functions:
        - (io.Writer).Write
        - io.WriteString
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait for a condition or a context instead
    depguard:
      rules:
        only-cli-wires:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - { pkg: belay/internal/cli, desc: nothing is above the command line }
            - { pkg: belay/internal/front, desc: "only cli imports a front end, and no front end imports another" }
            - { pkg: belay/internal/model/modeltest, desc: the scripted model is for tests }
        below-the-desk:
          files: ["**/internal/agent/**", "**/internal/model/**", "**/internal/tool/**"]
          deny:
            - { pkg: belay/internal/desk, desc: imports run one way }
            - { pkg: belay/internal/config, desc: lower packages take plain options }
        below-the-agent:
          files: ["**/internal/tool/**", "**/internal/gate/**"]
          deny:
            - { pkg: belay/internal/agent, desc: imports run one way }
            - { pkg: belay/internal/model, desc: the gate does not care who asks }
        below-the-gate:
          files: ["**/internal/policy/**", "**/internal/undo/**", "**/internal/host/**", "**/internal/sandbox/**", "**/internal/guard/**"]
          deny:
            - { pkg: belay/internal/gate, desc: imports run one way }
            - { pkg: belay/internal/tool, desc: imports run one way }
            - { pkg: belay/internal/agent, desc: imports run one way }
            - { pkg: belay/internal/config, desc: lower packages take plain options }
        pure:
          files: ["**/internal/policy/**", "!$test"]
          deny:
            - { pkg: os/exec, desc: judging runs nothing }
            - { pkg: net/http, desc: judging asks nobody }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
