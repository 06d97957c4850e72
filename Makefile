export CGO_ENABLED := 0
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: run build page deps test lint release cross
.NOTPARALLEL:

run: build
	@./belay

build: page
	go build -trimpath -ldflags '-s -w' -o belay ./cmd/belay

PAGE := internal/front/web/page
PAGE_DEPS := web/node_modules/.package-lock.json

ifeq ($(shell command -v npm),)
page:
	@echo "There is no npm here, so belay is built without its web page."
else
page: $(PAGE)/licenses.txt
endif

$(PAGE_DEPS): web/package-lock.json
	cd web && npm ci --loglevel=error

$(PAGE)/licenses.txt: $(PAGE_DEPS) web/package.json web/tsconfig.json $(wildcard web/src/* web/src/*/*)
	cd web && npm run --silent build
	cd web/node_modules && tail -n +1 @fontsource-variable/*/LICENSE @preact/*/LICENSE @xterm/*/LICENSE marked/LICENSE* preact/LICENSE >../../$@

deps:
	scripts/deps

# Tests on real terminals and servers are given a second try, and the summary names any that needed it.
test: page
	BELAY_TEST_MODEL=$${BELAY_TEST_MODEL-$$(command -v llama-server >/dev/null && echo smollm2-135m)} \
	gotestsum --format pkgname --rerun-fails=2 --rerun-fails-max-failures=8 --packages ./... -- -timeout 12m

lint: $(PAGE_DEPS)
	golangci-lint run ./...
	cd web && npm run --silent lint
	e2e/clients/lint
	.tools/python/bin/ruff check --no-cache bench/harbor && .tools/python/bin/ruff format --no-cache --check bench/harbor

release:
	goreleaser release --clean --skip=publish $(if $(shell git tag --points-at HEAD),,--snapshot)

cross:
	GOOS=windows GOARCH=amd64 go vet ./cmd/...
	GOOS=darwin GOARCH=arm64 go vet ./cmd/...
