version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - funlen
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    funlen: {lines: 80, statements: 50}
    gocyclo: {min-complexity: 22}
    nolintlint: {require-explanation: true, require-specific: true}
    depguard:
      rules:
        kernel-imports-no-domain:
          files: ["**/pkg/{apply,atomicfile,internal,lifecycle,operator,operatortest,pki,version}/**"]
          deny:
            - &btp {pkg: github.com/quintet-ops/quintet/pkg/btp, desc: "imports point from cmd to one domain to the kernel"}
            - &dogu {pkg: github.com/quintet-ops/quintet/pkg/dogu, desc: "imports point from cmd to one domain to the kernel"}
            - &mysql {pkg: github.com/quintet-ops/quintet/pkg/mysql, desc: "imports point from cmd to one domain to the kernel"}
            - &opni {pkg: github.com/quintet-ops/quintet/pkg/opni, desc: "imports point from cmd to one domain to the kernel"}
            - &teleport {pkg: github.com/quintet-ops/quintet/pkg/teleport, desc: "imports point from cmd to one domain to the kernel"}
        btp:
          files: ["**/pkg/btp/**", "**/cmd/btp-*/**"]
          deny: [*dogu, *mysql, *opni, *teleport]
        dogu:
          files: ["**/pkg/dogu/**", "**/cmd/dogu-*/**"]
          deny: [*btp, *mysql, *opni, *teleport]
        mysql:
          files: ["**/pkg/mysql/**", "**/cmd/mysql-*/**"]
          deny: [*btp, *dogu, *opni, *teleport]
        opni:
          files: ["**/pkg/opni/**", "**/cmd/opni-*/**"]
          deny: [*btp, *dogu, *mysql, *teleport]
        teleport:
          files: ["**/pkg/teleport/**", "**/cmd/teleport-*/**"]
          deny: [*btp, *dogu, *mysql, *opni]
        only-the-agent-speaks-sql:
          files: ["**/cmd/**", "**/pkg/**", "!$test", "!**/cmd/mysql-agent/**", "!**/pkg/mysql/agent/**", "!**/pkg/mysql/mysqltest/**"]
          deny:
            - {pkg: github.com/go-sql-driver/mysql, desc: "controllers call the agent"}
            - {pkg: github.com/quintet-ops/quintet/pkg/mysql/agent$, desc: "it links the SQL driver"}
            - {pkg: github.com/quintet-ops/quintet/pkg/mysql/agent/, desc: "it links the SQL driver"}
        test-helpers-are-not-shipped:
          files: ["**/cmd/**", "**/pkg/**", "!$test", "!**/pkg/*test/**", "!**/pkg/*/*test/**"]
          deny:
            - {pkg: github.com/quintet-ops/quintet/pkg/operatortest, desc: "for tests only"}
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      - {path: _test\.go, linters: [funlen]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quintet-ops/quintet]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
